#include "drivers/sciospec/codec.h"

#include <cmath>
#include <cstring>
#include <format>
#include <utility>

namespace eit::sciospec {
namespace {

constexpr std::size_t kShortestData = 0x81;
constexpr std::size_t kFullData = 0x89;
constexpr std::size_t kVoltsOffset = 9;
constexpr std::size_t kStableIdentity = 7;

/// Whether a message that the driver expects could begin with these bytes, however few.
bool could_begin(ByteSpan bytes) {
  if (bytes.empty()) return true;
  const auto length_in = [&](std::size_t low, std::size_t high) {
    return bytes.size() < 2 || (bytes[1] >= low && bytes[1] <= high);
  };
  switch (static_cast<Tag>(bytes[0])) {
    case Tag::kStatus:
      return length_in(1, 1);
    case Tag::kMeasure:
      return length_in(kShortestData, kFullData);
    case Tag::kGetOption:
      return length_in(1, kMaxPayload);
    case Tag::kGetField:
      return length_in(2, 2);
    case Tag::kIdentity:
      return length_in(kStableIdentity, kMaxPayload);
    default:
      return false;
  }
}

}  // namespace

void encode(const Message& message, Bytes& to) {
  put(to, message.tag, static_cast<std::uint8_t>(message.payload.size()));
  to.append_range(message.payload);
  put(to, message.tag);
}

std::optional<Code> status_code(const Message& message) {
  if (message.tag != Tag::kStatus || message.payload.size() != 1) return std::nullopt;
  return static_cast<Code>(message.payload[0]);
}

Message data_message(const Data& data, Fields fields) {
  Bytes payload;
  payload.reserve(kFullData);
  put(payload, data.group);
  if (fields.pair) put(payload, data.source, data.sink);
  if (fields.row) put(payload, data.row);
  if (fields.timestamp) put(payload, data.time_ms);
  for (const auto volts : data.volts) put(payload, volts.real(), volts.imag());
  return {Tag::kMeasure, std::move(payload)};
}

std::optional<Data> parse_data(const Message& message) {
  const Bytes& bytes = message.payload;
  if (message.tag != Tag::kMeasure || bytes.size() != kFullData) return std::nullopt;
  Data data{bytes[0], bytes[1], bytes[2], get<std::uint16_t>(bytes, 3), get<std::uint32_t>(bytes, 5)};
  // Word by word, since a plate sends a hundred thousand messages a second.
  std::array<std::uint32_t, std::size_t{2} * kGroupChannels> words{};
  std::memcpy(words.data(), bytes.data() + kVoltsOffset, sizeof words);
  const auto to_float = [](std::uint32_t word) { return std::bit_cast<float>(std::byteswap(word)); };
  for (std::size_t channel = 0; channel < data.volts.size(); ++channel) {
    data.volts[channel] = {to_float(words[2 * channel]), to_float(words[2 * channel + 1])};
  }
  return data;
}

void put_block(Bytes& to, const FrequencyBlock& block) {
  put(to, block.first_hz, block.last_hz, block.count, block.logarithmic);
}

std::optional<std::vector<double>> parse_frequencies(ByteSpan blocks) {
  if (blocks.size() % FrequencyBlock::kBytes != 0) return std::nullopt;
  std::vector<double> points;
  for (; !blocks.empty(); blocks = blocks.subspan(FrequencyBlock::kBytes)) {
    const double first = get<float>(blocks, 0);
    const double last = get<float>(blocks, 4);
    const int count = get<std::uint16_t>(blocks, 8);
    const bool logarithmic = blocks[10] != 0;
    for (int point = 0; point < count; ++point) {
      const double share = point / std::max(count - 1.0, 1.0);
      points.push_back(logarithmic ? first * std::pow(last / first, share) : std::lerp(first, last, share));
    }
  }
  return points;
}

std::optional<std::vector<Pair>> parse_pairs(ByteSpan list, std::size_t count) {
  const bool wide = list.size() == 4 * count;
  if (!wide && list.size() != 2 * count) return std::nullopt;
  const auto electrode = [&](std::size_t index) -> int {
    return wide ? get<std::uint16_t>(list, 2 * index) : list[index];
  };
  std::vector<Pair> pairs(count);
  for (std::size_t i = 0; i < count; ++i) pairs[i] = {electrode(2 * i), electrode(2 * i + 1)};
  return pairs;
}

std::optional<std::string> parse_serial_number(ByteSpan identity) {
  if (identity.size() < kStableIdentity) return std::nullopt;
  return std::format("{:02X}-{:04X}-{:04X}-{:04X}", identity[0], get<std::uint16_t>(identity, 1),
                     get<std::uint16_t>(identity, 3), get<std::uint16_t>(identity, 5));
}

void Decoder::feed(ByteSpan bytes) {
  buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<std::ptrdiff_t>(std::exchange(position_, 0)));
  buffer_.append_range(bytes);
}

std::optional<Message> Decoder::next() {
  for (;; ++position_, ++bad_bytes_) {
    const ByteSpan rest = ByteSpan(buffer_).subspan(position_);
    if (!could_begin(rest)) continue;
    if (rest.size() < 2 || rest.size() < rest[1] + 3U) return std::nullopt;
    const std::size_t size = rest[1] + 3U;
    if (rest[size - 1] != rest[0]) continue;
    // A data message that has lost a byte takes the next one's opening tag for its closing tag. What follows shows it.
    const auto tag = static_cast<Tag>(rest[0]);
    if (tag == Tag::kMeasure && !could_begin(rest.subspan(size))) continue;
    position_ += size;
    return Message{tag, Bytes(rest.data() + 2, rest.data() + size - 1)};
  }
}

std::size_t Decoder::take_bad_bytes() { return std::exchange(bad_bytes_, 0); }

}  // namespace eit::sciospec
