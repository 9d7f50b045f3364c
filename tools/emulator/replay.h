#pragma once

#include <cstddef>
#include <memory>

#include "drivers/files/input.h"
#include "tools/emulator/specimen.h"

namespace eit::emulator {

/// A recording, in a loop, read a frame set at a time. Serves any of its frequencies and pairs, at any rate. Its
/// voltages go out unchanged, whatever current is set; a damaged frame set goes out as NaN.
class Replay final : public Specimen {
 public:
  explicit Replay(std::unique_ptr<Input> input);

  [[nodiscard]] int electrodes(int /*driven*/) const override { return electrodes_; }
  [[nodiscard]] bool single_ended() const override { return input_->layout().table[0].minus == kGround; }
  void prepare(const Layout& layout, double current_a, double frame_rate) override;
  std::vector<std::complex<float>> measure(std::uint64_t frame) override;

 private:
  std::unique_ptr<Input> input_;
  int electrodes_ = 0;
  std::vector<std::size_t> picks_;  ///< Where the recording holds each value of the run.
};

}  // namespace eit::emulator
