#include "drivers/files/electrode_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <ranges>

#include "drivers/files/table_columns.h"
#include "drivers/files/text.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

constexpr std::size_t kMinUnnamedRowCount = 8;

/// The headings of a, b, m and n, in lower case and without spaces or underscores.
constexpr std::array<std::array<std::string_view, 4>, 7> kElectrodeHeadings{{{"a", "b", "m", "n"},
                                                                             {"c1", "c2", "p1", "p2"},
                                                                             {"i+", "i-", "v+", "v-"},
                                                                             {"i+", "i-", "u+", "u-"},
                                                                             {"source", "sink", "plus", "minus"},
                                                                             {"source", "sink", "electrode"},
                                                                             {"source", "sink", "channel"}}};

bool is_electrode_number(float value) { return value >= -1 && value <= kMaxChannelCount && value == std::floor(value); }

/// Those of a, b, m and n, or of the first three if the table is single-ended; otherwise empty.
ColumnIndices find_named_electrode_columns(const Matrix& table) {
  std::vector<std::string> headings;
  headings.reserve(table.headings.size());
  for (const std::string& heading : table.headings) {
    std::erase_if(headings.emplace_back(lower_case(heading)), [](char c) { return c == ' ' || c == '_'; });
  }
  for (const auto& expected : kElectrodeHeadings) {
    ColumnIndices columns;
    for (const std::string_view heading : expected) {
      const auto found = std::ranges::find(headings, heading);
      if (heading.empty() || found == headings.end()) break;
      columns.push_back(found - headings.begin());
    }
    // Frames may be named a, b, c ... too.
    if (columns.size() >= 3 && is_electrode_number(table.at(0, columns.front()).real())) return columns;
  }
  return {};
}

/// The last `count` adjacent columns that could be electrodes in every row; frame numbers come before them.
ColumnIndices find_unnamed_electrode_columns(const Matrix& table, std::size_t count) {
  const auto is_valid_window = [&](std::size_t first) {
    for (std::size_t row = 0; row < table.rows; ++row) {
      const auto cells = std::span(table.real).subspan(row * table.columns + first, count);
      if (!std::ranges::all_of(cells, is_electrode_number) || std::ranges::min(cells.first(3)) < 0 ||
          cells[0] == cells[1] || (count == 4 && cells[2] == cells[3])) {
        return false;
      }
    }
    // A frame of small integers, such as converter counts, does not repeat its drive.
    std::map<std::pair<float, float>, std::size_t> drive_counts;
    for (std::size_t row = 0; row < table.rows; ++row) {
      ++drive_counts[{table.at(row, first).real(), table.at(row, first + 1).real()}];
    }
    return drive_counts.size() > 1 && 2 * drive_counts.size() <= table.rows &&
           std::ranges::all_of(std::views::iota(first, first + count), [&](std::size_t column) {
             const auto [lowest, highest] = std::ranges::minmax(table.copy_real_column(column));
             return get_column_role(table, column) == ColumnRole::kUnknown && (lowest < highest || highest <= 0);
           });
  };
  constexpr std::size_t kMaxLeadingColumnCount = 4;
  if (table.rows < kMinUnnamedRowCount || table.columns < count) return {};
  for (std::size_t first = std::min(table.columns - count, kMaxLeadingColumnCount) + 1; first-- > 0;) {
    if (is_valid_window(first)) return {std::from_range, std::views::iota(first, first + count)};
  }
  return {};
}

/// An entry for each row. Electrodes count from 1, unless one is 0. An `n` that is absent, empty or below the first
/// electrode in every row is ground.
StatedPattern read_electrodes(const Matrix& table, const ColumnIndices& columns, const std::string& name,
                              const InputOptions& options) {
  std::vector<std::vector<float>> numbers;
  numbers.reserve(columns.size());
  for (const std::size_t column : columns) numbers.push_back(table.copy_real_column(column));
  if (numbers.size() == 4 && std::ranges::none_of(numbers.back(), [](float number) { return number > 0; })) {
    numbers.pop_back();
  }
  const int first_number = std::ranges::contains(numbers | std::views::join, 0.0F) ? 0 : 1;
  const std::vector<double> frequencies_hz = read_frequency_column(table, name);
  const bool is_single_ended = numbers.size() == 3;

  StatedPattern pattern{.has_frequencies = !frequencies_hz.empty()};
  for (std::size_t row = 0; row < table.rows; ++row) {
    std::array electrodes{0, 0, 0, kGround};
    for (std::size_t index = 0; index < numbers.size(); ++index) {
      // Instruments report unconnected single-ended channels too.
      const int count =
          is_single_ended && index == 2 ? kMaxChannelCount : options.electrodes.value_or(kMaxChannelCount);
      const float number = numbers[index][row];
      if (!is_electrode_number(number) || number < 0 || static_cast<int>(number) >= first_number + count) {
        throw InputError(
            std::format("{}: row {} of the table names electrode {}, but the electrodes are {} to {}. Correct it, or "
                        "sensor.electrodes.",
                        name, row + 1, number, first_number, first_number + count - 1));
      }
      electrodes[index] = static_cast<int>(number) - first_number;
    }
    const auto [source, sink, plus, minus] = electrodes;
    if (source == sink || plus == minus) {
      throw InputError(std::format("{}: row {} of the table has the same electrode at both ends of a pair. Correct it.",
                                   name, row + 1));
    }
    pattern.entries.push_back({{source, sink, plus, minus}, pattern.has_frequencies ? frequencies_hz[row] : 1});
  }
  return pattern;
}

Matrix select_value_columns(const Matrix& table, const ColumnIndices& electrode_columns, const std::string& name) {
  ColumnIndices candidates(std::from_range, std::views::iota(0UZ, table.columns));
  std::erase_if(candidates, [&](std::size_t column) { return std::ranges::contains(electrode_columns, column); });
  if (const auto named = find_named_value_columns(table, candidates)) return gather_values(table, *named);

  const ColumnIndices current = find_columns(table, ColumnRole::kCurrent);
  std::erase_if(candidates, [&](std::size_t column) {
    return column < std::ranges::max(electrode_columns) || get_column_role(table, column) != ColumnRole::kUnknown;
  });
  if (candidates.empty()) {
    throw InputError(
        std::format("{} lists electrodes, but has no column named voltage, or re and im. Name that column; or if this "
                    "is only the pattern, give it with --pattern, and the values as the input.",
                    name));
  }
  const auto paired = pair_complex_columns(table, candidates, true);
  ValueColumns columns = paired && is_evidently_complex(table, *paired) ? *paired : ValueColumns{.real = candidates};
  if (!current.empty()) columns.current = current.front();
  return gather_values(table, columns);
}

/// Where a row of the table goes.
struct RowTarget {
  std::size_t frame_index;
  std::size_t entry_index;
};

/// Rows with one frame number form a group. The k-th occurrence of a measurement in a group is in the group's k-th
/// frame set, which is unambiguous only if all of the group's measurements occur equally often. Removes repeated
/// entries from `entries`.
std::vector<RowTarget> assign_rows(const Matrix& table, MeasurementPattern& entries, const std::string& name) {
  const ColumnIndices frame_columns = find_columns(table, ColumnRole::kFrame);
  std::map<std::pair<Measurement, double>, std::size_t> entry_indices;
  std::map<std::pair<float, std::size_t>, std::size_t> occurrence_counts;  // By frame number and entry index.
  std::map<std::pair<float, std::size_t>, std::size_t> frame_indices;      // By frame number and occurrence.
  MeasurementPattern distinct;
  std::vector<RowTarget> targets;
  for (std::size_t row = 0; row < entries.size(); ++row) {
    const float frame_number = frame_columns.empty() ? 0 : table.at(row, frame_columns.front()).real();
    if (std::isnan(frame_number)) {
      throw InputError(std::format("{}: row {} of the table has no frame number. Fill it in.", name, row + 1));
    }
    const auto [found, is_new] =
        entry_indices.emplace(std::pair(entries[row].electrodes, entries[row].frequency_hz), distinct.size());
    if (is_new) distinct.push_back(entries[row]);
    const std::size_t occurrence = occurrence_counts[{frame_number, found->second}]++;
    const auto frame = frame_indices.emplace(std::pair(frame_number, occurrence), frame_indices.size()).first;
    targets.push_back({frame->second, found->second});
  }
  for (const auto& [key, count] : occurrence_counts) {
    if (!frame_indices.contains({key.first, count})) continue;
    const Measurement& row = distinct[key.second].electrodes;
    throw InputError(
        std::format("{}: the measurement at electrode {} under drive {}-{} occurs {} times, and others more often, so "
                    "its frames are unknown. Add a column named frame that numbers each frame set.",
                    name, row.plus + 1, row.source + 1, row.sink + 1, count));
  }
  entries = std::move(distinct);
  return targets;
}

}  // namespace

StatedPattern read_pattern_file(const std::filesystem::path& file, const InputOptions& options) {
  Matrix table = read_matrix(file, options.pattern_variable, "--pattern-variable");
  if (table.rows <= 4 && table.columns >= kMinUnnamedRowCount) table = transpose(table);
  ColumnIndices columns = find_named_electrode_columns(table);
  if (columns.empty()) columns = find_unnamed_electrode_columns(table, 4);
  if (columns.empty() && table.columns == 4) columns = {0, 1, 2, 3};
  if (columns.empty() && table.columns == 3) columns = {0, 1, 2};
  if (columns.empty()) {
    throw InputError(
        std::format("{} is a table of {} x {} numbers. --pattern needs a row for each measurement, with the columns "
                    "a, b, m and n: the current's source and sink, and the voltage's two electrodes.",
                    file.string(), table.rows, table.columns));
  }
  return read_electrodes(table, columns, file.string(), options);
}

std::optional<ElectrodeTable> read_electrode_table(const Matrix& table, const std::string& name,
                                                   const InputOptions& options) {
  ColumnIndices columns = find_named_electrode_columns(table);
  if (columns.empty()) columns = find_unnamed_electrode_columns(table, 4);
  if (columns.empty()) return std::nullopt;
  StatedPattern pattern = read_electrodes(table, columns, name, options);
  if (table.repeats_last_row()) pattern.entries.pop_back();
  const Matrix values = select_value_columns(table, columns, name);
  const std::vector<RowTarget> targets = assign_rows(table, pattern.entries, name);

  // Each column of values is a series of frame sets.
  const std::size_t frame_count = std::ranges::max(targets, {}, &RowTarget::frame_index).frame_index + 1;
  Matrix frames = shaped_matrix({frame_count * values.columns, pattern.entries.size()}, name);
  frames.current_a = values.current_a;
  frames.real.assign(frames.rows * frames.columns, NAN);
  frames.imaginary.resize(values.imaginary.empty() ? 0 : frames.real.size());
  for (std::size_t row = 0; row < targets.size(); ++row) {
    for (std::size_t column = 0; column < values.columns; ++column) {
      const std::size_t index =
          (column * frame_count + targets[row].frame_index) * frames.columns + targets[row].entry_index;
      frames.real[index] = values.at(row, column).real();
      if (!frames.imaginary.empty()) frames.imaginary[index] = values.at(row, column).imag();
    }
  }
  return ElectrodeTable{std::move(pattern), std::move(frames)};
}

}  // namespace eit
