#include "tools/emulator/sciospec_setup.h"

namespace eit::emulator {

using namespace sciospec;

namespace {

constexpr std::size_t kMaxPoints = 128;
constexpr std::size_t kMaxPairs = 256;

bool within(double value, double low, double high) { return value >= low * (1 - 1e-6) && value <= high * (1 + 1e-6); }

/// For the options that are stored as they are written.
bool valid(Option option, ByteSpan value) {
  switch (option) {
    case Option::kBurst:
      return value.size() == 2;
    case Option::kFrameRate:
      return value.size() == 4 && within(get<float>(value, 0), 0.1, 100);
    case Option::kMeasureMode:
      return value.size() == 2 && within(value[0], 1, 4) && within(value[1], 1, 2);
    case Option::kGain:
      return value.size() == 2 && value[0] == 1 && value[1] <= 3;
    case Option::kSwitchType:
      return value.size() == 1 && within(value[0], 1, 2);
    case Option::kAdcRange:
      return value.size() == 1 && within(value[0], 1, 3);
    default:
      return false;
  }
}

}  // namespace

SciospecSetup::SciospecSetup(const Model& model)
    : model_(model),
      values_{{Option::kBurst, {0, 0}},       {Option::kFrameRate, pack(1.0F)}, {Option::kCurrent, pack(0.01F)},
              {Option::kMeasureMode, {1, 1}}, {Option::kGain, {1, 0}},          {Option::kSwitchType, {1}},
              {Option::kAdcRange, {3}}} {
  put_block(values_[Option::kFrequencies], {100e3, 100e3, 1, false});
}

bool SciospecSetup::set_option(ByteSpan payload) {
  const auto option = static_cast<Option>(payload[0]);
  const ByteSpan value = payload.subspan(1);
  switch (option) {
    case Option::kReset:
      values_[Option::kFrequencies].clear();
      values_[Option::kGain] = {1, 0};
      pairs_.clear();
      return true;
    case Option::kCurrent:
      return set_current(value);
    case Option::kFrequencies:
      return add_frequencies(value);
    case Option::kPairs:
      return add_pair(value);
    default:
      if (!valid(option, value)) return false;
      values_[option].assign_range(value);
      return true;
  }
}

bool SciospecSetup::set_current(ByteSpan value) {
  if (value.size() != sizeof(float) && value.size() != sizeof(double)) return false;
  const double amperes = value.size() == sizeof(float) ? get<float>(value, 0) : get<double>(value, 0);
  if (!within(amperes, 100e-9, 0.01)) return false;
  values_[Option::kCurrent] = pack(static_cast<float>(std::min(amperes, model_.current_limit_a)));
  return true;
}

bool SciospecSetup::add_frequencies(ByteSpan block) {
  if (block.size() != FrequencyBlock::kBytes) return false;
  const std::vector<double> points = *parse_frequencies(block);
  if (points.empty() || frequencies_hz().size() + points.size() > kMaxPoints ||
      !std::ranges::all_of(points, [](double hz) { return within(hz, 100, 10e6); })) {
    return false;
  }
  std::ranges::copy(block, std::back_inserter(values_[Option::kFrequencies]));
  return true;
}

bool SciospecSetup::add_pair(ByteSpan value) {
  const auto parsed = parse_pairs(value, 1);
  if (!parsed || pairs_.size() == kMaxPairs) return false;
  const Pair pair = parsed->front();
  if (std::max(pair.source, pair.sink) > model_.channels) return false;
  pairs_.push_back(pair);
  return true;
}

bool SciospecSetup::set_field(ByteSpan payload) {
  if (payload.size() != 2 || !within(payload[0], 1, 3) || payload[1] > 1) return false;
  fields_[payload[0] - 1] = payload[1] == 1;
  return true;
}

std::optional<Bytes> SciospecSetup::option(ByteSpan payload) const {
  const auto option = static_cast<Option>(payload[0]);
  if (model_.old_firmware && option != Option::kCurrent) return std::nullopt;
  if (option == Option::kFrameRate) return pack(option, static_cast<float>(frame_rate()));
  Bytes reply = pack(option);
  if (option == Option::kPairs) {
    for (const Pair pair : pairs_) {
      for (const int electrode : {pair.source, pair.sink}) {
        if (model_.wide_pairs) reply.push_back(0);
        reply.push_back(electrode);
      }
    }
  } else if (values_.contains(option)) {
    std::ranges::copy(values_.at(option), std::back_inserter(reply));
  } else {
    return std::nullopt;
  }
  return reply;
}

std::optional<Bytes> SciospecSetup::field(ByteSpan payload) const {
  if (model_.old_firmware || !within(payload[0], 1, 3)) return std::nullopt;
  return pack(payload[0], fields_[payload[0] - 1]);
}

int SciospecSetup::burst() const { return get<std::uint16_t>(values_.at(Option::kBurst), 0); }

double SciospecSetup::frame_rate() const {
  constexpr double kReedSwitchS = 600e-6;
  constexpr double kPairOverheadS = 51e-6;
  constexpr double kFrequencyStepS = 42e-6;
  constexpr double kMinSampleS = 208e-6;
  const double requested = get<float>(values_.at(Option::kFrameRate), 0);
  if (!model_.rate_limit || pairs_.empty()) return requested;
  const bool has_reed_relays = values_.at(Option::kSwitchType)[0] == 1;
  double pair_s = (has_reed_relays ? kReedSwitchS : 0) + kPairOverheadS - kFrequencyStepS;
  for (const double hz : frequencies_hz()) pair_s += kFrequencyStepS + std::max(kMinSampleS, 1 / hz);
  return std::min(requested, 1 / (pair_s * static_cast<double>(pairs_.size())));
}

double SciospecSetup::current_a() const { return get<float>(values_.at(Option::kCurrent), 0); }
bool SciospecSetup::single_ended() const { return values_.at(Option::kMeasureMode)[0] == 1; }
std::vector<double> SciospecSetup::frequencies_hz() const {
  return *parse_frequencies(values_.at(Option::kFrequencies));
}

}  // namespace eit::emulator
