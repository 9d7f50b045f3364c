#pragma once

// The bytes of the Sciospec EIT16/32/64/128. No I/O and no clock.
// A message is tag, length, payload, tag, with no checksum and no escaping. Numbers are big-endian.

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace eit::sciospec {

using Bytes = std::vector<std::uint8_t>;
using ByteSpan = std::span<const std::uint8_t>;

inline constexpr int kGroupChannels = 16;
inline constexpr std::size_t kMaxPayload = 255;

enum class Tag : std::uint8_t {
  kStatus = 0x18,
  kSave = 0x90,
  kReboot = 0xA1,
  kSetOption = 0xB0,
  kGetOption = 0xB1,
  kSetField = 0xB2,
  kGetField = 0xB3,
  kMeasure = 0xB4,  ///< To the unit: start or stop. From it: data.
  kTemperature = 0xB5,
  kKeepAlive = 0xCF,
  kIdentity = 0xD1,
  kFirmware = 0xD2,
};

enum class Code : std::uint8_t {
  kMalformed = 0x01,
  kTimeout = 0x02,
  kBooted = 0x04,
  kAlive = 0x11,
  kNotExecuted = 0x81,
  kNotRecognised = 0x82,
  kAck = 0x83,
  kReady = 0x84,
  kHoldup = 0x92,
};

enum class Option : std::uint8_t {
  kReset = 0x01,
  kBurst = 0x02,
  kFrameRate = 0x03,
  kFrequencies = 0x04,
  kCurrent = 0x05,
  kPairs = 0x06,
  kMeasureMode = 0x08,
  kGain = 0x09,
  kSwitchType = 0x0C,
  kAdcRange = 0x0D,
};

/// The optional fields of a data message. All are off after a reboot.
enum class Field : std::uint8_t { kPair = 1, kRow = 2, kTimestamp = 3 };

struct Message {
  Tag tag;
  Bytes payload;

  bool operator==(const Message&) const = default;
};

static_assert(std::endian::native == std::endian::little);

/// Appends numbers, each as wide as its type.
template <class... Numbers>
void put(Bytes& to, Numbers... numbers) {
  const auto put_one = [&](auto number) {
    const auto raw = std::bit_cast<std::array<std::uint8_t, sizeof number>>(number);
    for (std::size_t i = raw.size(); i-- > 0;) to.push_back(raw[i]);
  };
  (put_one(numbers), ...);
}

template <class... Numbers>
Bytes pack(Numbers... numbers) {
  Bytes bytes;
  put(bytes, numbers...);
  return bytes;
}

/// The number at `offset`, which the caller knows to lie within `from`.
template <class Number>
Number get(ByteSpan from, std::size_t offset) {
  std::array<std::uint8_t, sizeof(Number)> raw{};
  std::ranges::reverse_copy(from.subspan(offset, sizeof(Number)), raw.begin());
  return std::bit_cast<Number>(raw);
}

/// Appends a message as it goes on the wire.
void encode(const Message& message, Bytes& to);

/// The code, if this is a status message.
std::optional<Code> status_code(const Message& message);

/// One group of channels under one pair at one frequency. Numbers are the unit's own.
struct Data {
  std::uint8_t group = 1;   ///< From 1.
  std::uint8_t source = 0;  ///< From 1.
  std::uint8_t sink = 0;
  std::uint16_t row = 0;  ///< The frequency, from 0.
  std::uint32_t time_ms = 0;
  std::array<std::complex<float>, kGroupChannels> volts{};

  bool operator==(const Data&) const = default;
};

struct Fields {
  bool pair = false;
  bool row = false;
  bool timestamp = false;
};

Message data_message(const Data& data, Fields fields = {true, true, true});

/// Nothing unless this is a data message with all its optional fields.
std::optional<Data> parse_data(const Message& message);

struct FrequencyBlock {
  static constexpr std::size_t kBytes = 11;

  float first_hz;
  float last_hz;
  std::uint16_t count;
  bool logarithmic;
};

void put_block(Bytes& to, const FrequencyBlock& block);

/// The points of a list of blocks, in order. Nothing if the bytes are not whole blocks.
std::optional<std::vector<double>> parse_frequencies(ByteSpan blocks);

/// Electrodes from 1.
struct Pair {
  int source;
  int sink;

  bool operator==(const Pair&) const = default;
};

/// Units list `count` pairs with one byte for an electrode, or with two. Nothing if the length fits neither.
std::optional<std::vector<Pair>> parse_pairs(ByteSpan list, std::size_t count);

/// The serial number as Sciospec prints it, such as 01-0019-0132-0A0C. Nothing if the reply is too short.
std::optional<std::string> parse_serial_number(ByteSpan identity);

/// Finds the messages in what a unit sends. After bad bytes it slides on, a byte at a time, until one is valid.
class Decoder {
 public:
  void feed(ByteSpan bytes);

  /// The next whole message, or nothing until more is fed.
  std::optional<Message> next();

  /// How many bytes were slid over since the last call.
  std::size_t take_bad_bytes();

 private:
  Bytes buffer_;
  std::size_t position_ = 0;
  std::size_t bad_bytes_ = 0;
};

}  // namespace eit::sciospec
