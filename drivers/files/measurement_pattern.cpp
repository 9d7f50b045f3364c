#include "drivers/files/measurement_pattern.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>

#include "drivers/files/frequency_selection.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

/// Where a stored value goes in a frame set.
struct ValueMapping {
  std::size_t stored_index;
  std::size_t frequency_index;
  std::size_t row_index;
  float scale;
};

class PatternInput final : public Input {
 public:
  PatternInput(InputInfo info, std::string name, std::vector<ValueMapping> mappings, FrameLoader load_frame)
      : Input(std::move(info)),
        name_(std::move(name)),
        mappings_(std::move(mappings)),
        load_frame_(std::move(load_frame)),
        row_count_(layout().table.size()),
        measured_a_(current_a().value_or(0)) {}

 private:
  std::vector<std::complex<float>> load(std::size_t index) override {
    const std::vector<std::complex<float>> stored = load_frame_(index);
    std::vector<std::complex<float>> values(row_count_ * layout().frequencies_hz.size(), NAN);
    for (const ValueMapping& mapping : mappings_) {
      values[mapping.frequency_index * row_count_ + mapping.row_index] = stored[mapping.stored_index] * mapping.scale;
    }
    normalize_current(values, measured_a_);
    return values;
  }

  [[nodiscard]] std::string name(std::size_t index) const override {
    return std::format("{}, frame {}", name_, index + 1);
  }

  std::string name_;
  std::vector<ValueMapping> mappings_;
  FrameLoader load_frame_;
  std::size_t row_count_;  ///< Before any adopt_layout().
  double measured_a_;
};

}  // namespace

std::optional<ElectrodePair> find_electrode_pair(std::span<const float> weights) {
  constexpr float kMaxImbalance = 0.05F;
  ElectrodePair pair;
  int used_count = 0;
  float sum = 0;
  for (int electrode = 0; electrode < std::ssize(weights); ++electrode) {
    const float weight = weights[electrode];
    if (weight == 0 || std::isnan(weight)) continue;
    (weight > 0 ? pair.plus : pair.minus) = electrode;
    pair.weight += std::abs(weight) / 2;
    sum += weight;
    ++used_count;
  }
  if (used_count == 1) return ElectrodePair{std::max(pair.plus, pair.minus), kGround, sum};
  if (used_count == 0 || (used_count == 2 && std::abs(sum) < kMaxImbalance * pair.weight)) return pair;
  return std::nullopt;
}

std::unique_ptr<Input> make_pattern_input(InputInfo info, const std::string& name, const MeasurementPattern& pattern,
                                          FrameLoader load_frame) {
  Layout& layout = info.layout;
  std::map<double, std::size_t> frequency_indices;
  // A measurement that a frame set repeats at one frequency has a row for each repetition.
  std::map<std::pair<Measurement, double>, std::size_t> repetition_counts;
  std::map<std::pair<Measurement, std::size_t>, std::size_t> row_indices;
  std::vector<ValueMapping> mappings;
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    const auto& [electrodes, frequency_hz, scale] = pattern[index];
    if (scale == 0) continue;
    const auto [frequency, is_new_frequency] = frequency_indices.emplace(frequency_hz, frequency_indices.size());
    if (is_new_frequency) layout.frequencies_hz.push_back(frequency_hz);
    const std::size_t repetition = repetition_counts[{electrodes, frequency_hz}]++;
    const auto [row, is_new_row] = row_indices.emplace(std::pair(electrodes, repetition), row_indices.size());
    if (is_new_row) layout.table.push_back(electrodes);
    mappings.push_back({index, frequency->second, row->second, scale});
    if (layout.table.size() > kMaxMeasurementCount || layout.frequencies_hz.size() > kMaxFileFrequencies) {
      throw InputError(std::format("{} has more than {} measurements or {} frequencies in a frame set. Split it.", name,
                                   kMaxMeasurementCount, kMaxFileFrequencies));
    }
  }
  if (mappings.empty()) {
    throw InputError(std::format(
        "{} has no usable measurement: each is on a driven electrode, or has a current or weight of 0.", name));
  }
  const auto is_single_ended = [](const Measurement& row) { return row.minus == kGround; };
  if (std::ranges::any_of(layout.table, is_single_ended) && !std::ranges::all_of(layout.table, is_single_ended)) {
    throw InputError(std::format("{} mixes single-ended and differential measurements. Give one kind.", name));
  }
  info.allows_missing |= mappings.size() < layout.size();
  return std::make_unique<PatternInput>(std::move(info), name, std::move(mappings), std::move(load_frame));
}

}  // namespace eit
