#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "drivers/sciospec/codec.h"
#include "tools/emulator/specimen.h"

namespace eit::sciospec {

inline Bytes hex(const std::string& text) {
  Bytes bytes;
  std::istringstream stream(text);
  for (unsigned byte = 0; stream >> std::hex >> byte;) bytes.push_back(byte);
  return bytes;
}

inline Bytes operator+(Bytes left, const Bytes& right) {
  left.append_range(right);
  return left;
}

inline std::vector<Message> decode_all(Decoder& decoder, ByteSpan bytes) {
  decoder.feed(bytes);
  std::vector<Message> messages;
  while (auto message = decoder.next()) messages.push_back(*message);
  return messages;
}

inline std::vector<Message> decode_all(ByteSpan bytes) {
  Decoder decoder;
  return decode_all(decoder, bytes);
}

/// Values that tell their frame set and their place in it, so that any mix-up shows.
inline std::vector<std::complex<float>> numbered_volts(std::uint64_t frame, std::size_t size) {
  std::vector<std::complex<float>> volts(size);
  for (std::size_t i = 0; i < size; ++i) volts[i] = {(i + 1) / 8191.0F, (frame + 1) / 1021.0F};
  return volts;
}

class NumberedSpecimen final : public emulator::Specimen {
 public:
  explicit NumberedSpecimen(int electrodes = 16) : electrodes_(electrodes) {}

  [[nodiscard]] int electrodes(int /*driven*/) const override { return electrodes_; }
  void prepare(const Layout& asked, double /*current_a*/, double /*frame_rate*/) override { layout = asked; }
  std::vector<std::complex<float>> measure(std::uint64_t frame) override {
    return numbered_volts(frame, layout.size());
  }

  Layout layout;

 private:
  int electrodes_;
};

}  // namespace eit::sciospec
