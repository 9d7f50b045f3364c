#include "drivers/sciospec/setup.h"

#include <cmath>
#include <format>
#include <string_view>

#include "drivers/sciospec/assembler.h"
#include "protocol/util/error.h"

namespace eit::sciospec {
namespace {

using U8 = std::uint8_t;

/// Leaves room for the unit's rounding, and for none of its clamping.
bool agrees(double held, double asked) { return std::abs(held - asked) <= 1e-3 * asked; }

Bytes gain_payload(int gain) { return pack(Option::kGain, U8{1}, static_cast<U8>(std::lround(std::log10(gain)))); }
Bytes range_payload(int volts) { return pack(Option::kAdcRange, static_cast<U8>(volts / 5 + 1)); }

/// The steps of a set-up, each with its message for when it fails.
class Steps {
 public:
  Steps(Channel& channel, const Source& source) : channel_(channel), source_(source) {}

  void write(const Message& command, std::string_view what, std::string_view remedy) {
    if (!executed(channel_.ask(command))) throw fault(std::format("refused {}", what), remedy);
  }

  /// The value of an option or a field, without the byte that names it. Nothing if the unit refuses the read-back.
  std::optional<Bytes> read(Tag tag, U8 name) {
    const Channel::Answer answer = channel_.ask({tag, {name}});
    if (!executed(answer)) return std::nullopt;
    if (!answer.reply || answer.reply->at(0) != name) throw garbled(source_.port);
    return Bytes(answer.reply->begin() + 1, answer.reply->end());
  }

  std::optional<Bytes> read(Option option) { return read(Tag::kGetOption, static_cast<U8>(option)); }

  std::optional<float> read_float(Option option) {
    const std::optional<Bytes> value = read(option);
    if (!value) return std::nullopt;
    if (value->size() != sizeof(float)) throw garbled(source_.port);
    return get<float>(*value, 0);
  }

  float read_current_a() {
    if (const std::optional<float> current_a = read_float(Option::kCurrent)) return *current_a;
    throw fault("does not report its current", kFirmwareRemedy);
  }

  /// For a value that reads back byte for byte.
  void write_and_check(Tag set, Tag get, const Bytes& payload, std::string_view what) {
    write({set, payload}, what, kFirmwareRemedy);
    const std::optional<Bytes> held = read(get, payload[0]);
    if (held && !std::ranges::equal(*held, ByteSpan(payload).subspan(1))) {
      throw fault(std::format("did not keep {}", what), kFirmwareRemedy);
    }
  }

  /// For an option that older units may lack. They then measure single-ended, with a fixed gain and range. Returns
  /// false if the unit lacks it: it does not recognise the command, or refuses both the command and the read-back.
  bool write_if_known(const Bytes& payload, std::string_view what, std::string_view remedy) {
    const Channel::Answer answer = channel_.ask({Tag::kSetOption, payload});
    if (answer.code == Code::kNotRecognised) return false;
    const bool written = executed(answer);
    const std::optional<Bytes> held = channel_.ask({Tag::kGetOption, {payload[0]}}).reply;
    if (held && held != payload) throw fault(std::format("{} {}", written ? "did not keep" : "refused", what), remedy);
    return written || held;
  }

  [[nodiscard]] InputError fault(std::string_view what, std::string_view remedy) const {
    return InputError(std::format("The unit on {} {}, and was not started. {}", source_.port, what, remedy));
  }

  static constexpr std::string_view kFirmwareRemedy = "Check that it is a Sciospec EIT unit with recent firmware.";

 private:
  [[nodiscard]] bool executed(const Channel::Answer& answer) const {
    if (answer.code == Code::kMalformed || answer.code == Code::kTimeout) throw garbled(source_.port);
    return answer.code == Code::kAck;
  }

  Channel& channel_;
  const Source& source_;
};

void set_frequencies(Steps& steps, const std::vector<double>& frequencies_hz) {
  constexpr std::string_view kRemedy = "Choose source.frequencies_hz within its range.";
  // A block for each, since they need not be evenly spaced.
  for (const double hz : frequencies_hz) {
    Bytes payload = pack(Option::kFrequencies);
    put_block(payload, {static_cast<float>(hz), static_cast<float>(hz), 1, false});
    steps.write({Tag::kSetOption, payload}, std::format("the frequency {} Hz", hz), kRemedy);
  }
  const std::optional<Bytes> blocks = steps.read(Option::kFrequencies);
  if (!blocks) return;
  const auto held = parse_frequencies(*blocks);
  if (!held || !std::ranges::equal(*held, frequencies_hz, agrees)) {
    throw steps.fault("holds other frequencies than were set", kRemedy);
  }
}

void set_pairs(Steps& steps, const std::vector<Pair>& pairs) {
  constexpr std::string_view kRemedy = "Check that it has the channels of sensor.electrodes, and of all `wells`.";
  for (const Pair pair : pairs) {
    steps.write({Tag::kSetOption, pack(Option::kPairs, static_cast<U8>(pair.source), static_cast<U8>(pair.sink))},
                std::format("the drive pair {}-{}", pair.source, pair.sink), kRemedy);
  }
  const std::optional<Bytes> list = steps.read(Option::kPairs);
  if (list && parse_pairs(*list, pairs.size()) != pairs) {
    throw steps.fault("holds other drive pairs than were set", kRemedy);
  }
}

/// Returns what SetupResult::switch_type holds.
std::string set_switch_type(Steps& steps, const std::string& switch_type) {
  constexpr std::string_view kRemedy = "Remove source.switch_type.";
  const bool is_default = switch_type == Source{}.switch_type;
  const std::string what = std::format("the switch type \"{}\"", switch_type);
  if (steps.write_if_known(pack(Option::kSwitchType, static_cast<U8>(is_default ? 1 : 2)), what, kRemedy)) {
    return switch_type;
  }
  if (!is_default) throw steps.fault("lacks " + what, kRemedy);
  return "";
}

void check_current(Steps& steps, const Source& source) {
  const float held_a = steps.read_current_a();
  if (!agrees(held_a, source.current_a)) {
    throw steps.fault(std::format("holds a current of {:g} A where {:g} A was set", held_a, source.current_a),
                      "Choose a source.current_a that it can give.");
  }
  if (held_a > static_cast<float>(source.max_current_a)) {
    throw steps.fault(
        std::format("holds a current of {:g} A, above the ceiling of {:g} A", held_a, source.max_current_a),
        "Lower source.current_a, or raise sensor.max_current_a if the sample can take it.");
  }
}

}  // namespace

SetupResult set_up(Channel& channel, const Source& source, int electrodes) {
  Steps steps(channel, source);
  steps.write({Tag::kSetOption, pack(Option::kReset)}, "to reset its set-up", Steps::kFirmwareRemedy);
  steps.write({Tag::kSetOption, pack(Option::kCurrent, static_cast<float>(source.current_a))},
              std::format("a current of {:g} A", source.current_a), "Choose a source.current_a within its range.");
  steps.write({Tag::kSetOption, pack(Option::kFrameRate, static_cast<float>(source.frame_rate))},
              std::format("{:g} frames/s", source.frame_rate), "Choose a source.frame_rate from 0.1 to 100.");
  steps.write_if_known(pack(Option::kMeasureMode, U8{1}, U8{1}), "single-ended measuring", Steps::kFirmwareRemedy);
  steps.write_if_known(gain_payload(source.gain), std::format("a gain of {}", source.gain), "Change source.gain.");
  steps.write_if_known(range_payload(source.adc_range_v), std::format("an ADC range of {} V", source.adc_range_v),
                       "Lower source.adc_range_v.");
  std::string switch_type = set_switch_type(steps, source.switch_type);
  set_frequencies(steps, source.frequencies_hz);
  std::vector<Pair> pairs;
  for (const int offset : source.channel_offsets)
    pairs.append_range(drive_pairs(electrodes, source.drive_skip, offset));
  set_pairs(steps, pairs);
  for (const Field field : {Field::kPair, Field::kRow, Field::kTimestamp}) {
    steps.write_and_check(Tag::kSetField, Tag::kGetField, pack(field, true), "the optional data fields");
  }

  const float frame_rate = steps.read_float(Option::kFrameRate).value_or(0);
  check_current(steps, source);
  return {std::isfinite(frame_rate) && frame_rate >= 0.01 ? frame_rate : source.frame_rate, std::move(switch_type)};
}

bool shorten_keep_alive(Channel& channel) {
  constexpr std::uint32_t kIntervalS = 1;
  return channel.ask({Tag::kKeepAlive, pack(U8{0}, kIntervalS)}).code == Code::kAck;
}

bool holds_set_up(Channel& channel, const Source& source) {
  Steps steps(channel, source);
  return steps.read(Tag::kGetField, static_cast<U8>(Field::kPair)).value_or(pack(true)) == pack(true) &&
         agrees(steps.read_current_a(), source.current_a);
}

void arm(Channel& channel, const Source& source, int burst_frames) {
  Steps steps(channel, source);
  steps.write_and_check(Tag::kSetOption, Tag::kGetOption,
                        pack(Option::kBurst, static_cast<std::uint16_t>(burst_frames)),
                        burst_frames == 0 ? "continuous measuring" : "the length of a burst");
  // Last, so that nothing comes between this check and the start.
  check_current(steps, source);
}

}  // namespace eit::sciospec
