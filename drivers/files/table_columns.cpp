#include "drivers/files/table_columns.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <ranges>

#include "drivers/files/text.h"
#include "drivers/files/text_cell.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

using WordList = std::initializer_list<std::string_view>;

/// The runs of letters in a column's heading, in lower case.
std::vector<std::string> split_heading(const Matrix& table, std::size_t column) {
  if (table.headings.empty()) return {};
  std::vector<std::string> words(1);
  for (const char c : lower_case(table.headings[column])) {
    if (c >= 'a' && c <= 'z') {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool has_heading_word(const Matrix& table, std::size_t column, WordList expected) {
  return std::ranges::any_of(split_heading(table, column),
                             [&](const std::string& word) { return std::ranges::contains(expected, word); });
}

/// Radians per unit of a phase column; empty if its heading states no unit.
std::optional<double> get_phase_unit(const Matrix& table, std::size_t column) {
  if (has_heading_word(table, column, {"deg", "degree", "degrees"}) || table.headings[column].contains("°")) {
    return std::numbers::pi / 180;
  }
  if (has_heading_word(table, column, {"mrad"})) return 1e-3;
  return has_heading_word(table, column, {"rad", "radians"}) ? std::optional(1.0) : std::nullopt;
}

}  // namespace

bool is_nearly_constant(const Matrix& table, std::size_t column) {
  const auto [lowest, highest] = std::ranges::minmax(table.copy_real_column(column));
  return lowest > 0 && highest < 1.25F * lowest;
}

ColumnRole get_column_role(const Matrix& table, std::size_t column) {
  using enum ColumnRole;
  const std::vector<std::string> words = split_heading(table, column);
  if (words.empty()) return kUnknown;
  const auto has_word = [&](WordList expected) { return has_heading_word(table, column, expected); };
  const auto begins_with = [&](WordList expected) { return std::ranges::contains(expected, words.front()); };
  if (is_statistic_label(table.headings[column]) || has_word({"sd", "std", "err", "error"})) return kStatistic;
  if (has_word({"re", "real", "realpart", "vre", "vreal", "ure", "zre", "zreal"})) return kReal;
  if (has_word({"im", "imag", "imaginary", "imaginarypart", "vim", "vimag", "uim", "zim", "zimag"})) return kImaginary;
  if (has_word({"phase", "phi"})) return kPhase;
  // Numbered headings, such as "frame 1" and "t0", are those of values.
  if (table.headings[column].find_first_of("0123456789") != std::string::npos) return kUnknown;
  if (begins_with({"current"}) || (begins_with({"i", "iab"}) && is_nearly_constant(table, column))) return kCurrent;
  if (begins_with({"frequency", "freq", "f"})) return kFrequency;
  if (begins_with({"frame"})) return kFrame;
  return begins_with({"time", "timestamp", "t", "elapsed", "index", "trial"}) ? kLabel : kUnknown;
}

ColumnIndices find_columns(const Matrix& table, ColumnRole role) {
  ColumnIndices columns;
  for (std::size_t column = 0; column < table.columns; ++column) {
    if (get_column_role(table, column) == role) columns.push_back(column);
  }
  return columns;
}

std::vector<double> read_frequency_column(const Matrix& table, const std::string& name) {
  const ColumnIndices columns = find_columns(table, ColumnRole::kFrequency);
  if (columns.empty()) return {};
  const std::size_t column = columns.front();
  double unit_hz = has_heading_word(table, column, {"khz"}) ? 1e3 : 1;
  if (has_heading_word(table, column, {"mhz"})) unit_hz = 1e6;
  std::vector<double> frequencies_hz;
  for (const float value : table.copy_real_column(column)) {
    if (!std::isfinite(value) || value <= 0) {
      throw InputError(std::format("{}: the frequency in row {} of the table is {}, but must be positive.", name,
                                   frequencies_hz.size() + 1, value));
    }
    frequencies_hz.push_back(static_cast<float>(value * unit_hz));
  }
  return frequencies_hz;
}

std::optional<ValueColumns> find_named_value_columns(const Matrix& table, const ColumnIndices& candidates) {
  const auto filter = [&](const auto& predicate) {
    return ColumnIndices(std::from_range, candidates | std::views::filter(predicate));
  };
  const auto filter_role = [&](ColumnRole role) {
    return filter([&](std::size_t column) { return get_column_role(table, column) == role; });
  };
  ValueColumns columns{.real = filter_role(ColumnRole::kReal), .imaginary = filter_role(ColumnRole::kImaginary)};
  if (columns.imaginary.size() != columns.real.size()) columns.imaginary.clear();
  for (const std::string_view word : {"voltage", "volts", "v", "u", "potential", "magnitude", "mag", "abs", "amplitude",
                                      "impedance", "z", "resistance", "r", "value"}) {
    if (!columns.real.empty()) break;
    columns.real = filter([&](std::size_t column) {
      const std::vector<std::string> words = split_heading(table, column);
      return !words.empty() && words.front() == word && get_column_role(table, column) == ColumnRole::kUnknown;
    });
  }
  if (columns.real.empty()) return std::nullopt;

  const ColumnIndices phase = filter_role(ColumnRole::kPhase);
  const auto has_unit = [&](std::size_t column) { return get_phase_unit(table, column).has_value(); };
  if (get_column_role(table, columns.real.front()) != ColumnRole::kReal && phase.size() == columns.real.size() &&
      std::ranges::all_of(phase, has_unit)) {
    columns.phase = phase;
  }
  const ColumnIndices current = filter_role(ColumnRole::kCurrent);
  const bool is_impedance =
      has_heading_word(table, columns.real.front(), {"impedance", "z", "zre", "zreal", "resistance", "r", "ohm"});
  if (!current.empty() && !is_impedance) columns.current = current.front();
  return columns;
}

std::optional<ValueColumns> pair_complex_columns(const Matrix& table, const ColumnIndices& candidates, bool alternate) {
  if (candidates.size() == 3 && is_nearly_constant(table, candidates[2])) {
    return ValueColumns{.real = {candidates[0]}, .imaginary = {candidates[1]}, .current = candidates[2]};
  }
  if (candidates.empty() || candidates.size() % 2 != 0 || !table.imaginary.empty()) return std::nullopt;
  ValueColumns columns;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const bool is_real = alternate ? index % 2 == 0 : index < candidates.size() / 2;
    (is_real ? columns.real : columns.imaginary).push_back(candidates[index]);
  }
  return columns;
}

bool is_evidently_complex(const Matrix& table, const ValueColumns& columns) {
  constexpr double kMaxFrameRatio = 4;
  const auto is_unlike_frame = [&](const auto& pair) {
    double cross_sum = 0, square_sum = 0;
    for (std::size_t row = 0; row < table.rows; ++row) {
      const double real = table.at(row, std::get<0>(pair)).real();
      const double imaginary = table.at(row, std::get<1>(pair)).real();
      if (!std::isfinite(real * imaginary)) continue;
      cross_sum += real * imaginary;
      square_sum += real * real;
    }
    return cross_sum * kMaxFrameRatio < square_sum || cross_sum > kMaxFrameRatio * square_sum;
  };
  return columns.current || std::ranges::all_of(std::views::zip(columns.real, columns.imaginary), is_unlike_frame);
}

Matrix gather_values(const Matrix& table, const ValueColumns& columns) {
  Matrix values{.rows = table.rows, .columns = columns.real.size(), .current_a = table.current_a};
  if (columns.current) {
    std::vector<float> currents = table.copy_real_column(*columns.current);
    std::erase_if(currents, [](float current) { return !std::isfinite(current) || current <= 0; });
    std::ranges::sort(currents);
    if (!currents.empty()) values.current_a = currents[currents.size() / 2];
  }
  std::vector<double> phase_units;
  phase_units.reserve(columns.phase.size());
  for (const std::size_t column : columns.phase) phase_units.push_back(*get_phase_unit(table, column));
  const bool is_complex = !table.imaginary.empty() || !columns.imaginary.empty() || !columns.phase.empty();
  for (std::size_t row = 0; row < table.rows; ++row) {
    float scale = 1;
    if (columns.current && values.current_a) {
      const float current = table.at(row, *columns.current).real();
      scale = current > 0 ? static_cast<float>(*values.current_a) / current : NAN;
    }
    for (std::size_t index = 0; index < values.columns; ++index) {
      std::complex<float> value = table.at(row, columns.real[index]);
      if (!columns.imaginary.empty()) value.imag(table.at(row, columns.imaginary[index]).real());
      if (!columns.phase.empty()) {
        const auto angle = static_cast<float>(phase_units[index] * table.at(row, columns.phase[index]).real());
        value *= std::complex(std::cos(angle), std::sin(angle));
      }
      values.real.push_back(scale * value.real());
      if (is_complex) values.imaginary.push_back(scale * value.imag());
    }
  }
  return values;
}

}  // namespace eit
