#include "drivers/files/input.h"

#include <format>
#include <limits>
#include <map>
#include <set>

#include "protocol/util/error.h"

namespace eit {

namespace {

constexpr float kMissingValue = std::numeric_limits<float>::quiet_NaN();

}  // namespace

bool Input::adopt_layout(const Layout& layout) {
  if (layout == info_.layout) return true;
  if (!allows_missing() || !file_rows_.empty() || layout.frequencies_hz != info_.layout.frequencies_hz ||
      layout.magnitudes != info_.layout.magnitudes) {
    return false;
  }
  const std::set<Measurement> own(std::from_range, info_.layout.table), other(std::from_range, layout.table);
  if (!std::ranges::includes(own, other) && !std::ranges::includes(other, own)) return false;
  std::map<Measurement, std::size_t> row_indices;
  for (std::size_t row = 0; row < info_.layout.table.size(); ++row) row_indices.emplace(info_.layout.table[row], row);
  for (const Measurement& row : layout.table)
    file_rows_.push_back(own.contains(row) ? std::optional(row_indices[row]) : std::nullopt);
  info_.layout = layout;
  return true;
}

std::vector<std::complex<float>> Input::load_in_layout(std::size_t index) {
  std::vector<std::complex<float>> values = load(index);
  if (file_rows_.empty()) return values;
  std::vector<std::complex<float>> selected;
  const std::size_t file_row_count = values.size() / layout().frequencies_hz.size();
  for (std::size_t offset = 0; offset < values.size(); offset += file_row_count) {
    for (const auto& row : file_rows_) selected.push_back(row ? values[offset + *row] : kMissingValue);
  }
  return selected;
}

void Input::normalize_current(std::vector<std::complex<float>>& volts, double measured_a) const {
  if (!info_.current_a || !(measured_a > 0)) return;
  const auto factor = static_cast<float>(*info_.current_a / measured_a);
  for (std::complex<float>& value : volts) value *= factor;
}

FrameSet Input::read(std::size_t index, std::string* problem) {
  if (index >= size()) throw std::out_of_range(std::format("frame set {} of {}", index, size()));
  FrameSet frame{.frame = index};
  try {
    frame.volts = load_in_layout(index);
    const auto is_nan = [](std::complex<float> value) { return std::isnan(value.real()) || std::isnan(value.imag()); };
    const auto is_absurd = [&](auto value) {
      return !(allows_missing() && is_nan(value)) && !FrameSet{.volts = {value}}.plausible();
    };
    const auto absurd = frame.plausible() ? frame.volts.end() : std::ranges::find_if(frame.volts, is_absurd);
    if (absurd != frame.volts.end()) {
      const std::size_t at = absurd - frame.volts.begin();
      const std::size_t rows = layout().table.size();
      throw InputError(std::format("{}: measurement {} at frequency {} is {}beyond 10,000 V.", name(index),
                                   at % rows + 1, at / rows + 1, allows_missing() ? "" : "missing, NaN, or "));
    }
  } catch (const InputError& error) {
    frame.volts.assign(layout().size(), {kMissingValue, kMissingValue});
    if (problem != nullptr) *problem = error.what();
  }
  return frame;
}

}  // namespace eit
