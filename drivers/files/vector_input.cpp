#include "drivers/files/vector_input.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "drivers/files/array_axes.h"
#include "drivers/files/electrode_table.h"
#include "drivers/files/frequency_selection.h"
#include "drivers/files/measurement_pattern.h"
#include "drivers/files/pattern_detection.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

/// A table whose pattern is known.
struct DescribedTable {
  FrameVectors vectors;
  StatedPattern pattern;  ///< Of one vector.
  bool is_relative = false;
  std::string description;
};

MeasurementTable list_electrodes(const MeasurementPattern& pattern) {
  return {std::from_range, std::views::transform(pattern, &PatternEntry::electrodes)};
}

int count_electrodes(const MeasurementPattern& pattern, const InputOptions& options) {
  int count = 0;
  for (const auto& [row, frequency_hz, scale] : pattern) count = std::max({count, row.source + 1, row.sink + 1});
  return options.electrodes.value_or(count);
}

/// The table's median vector, with NaN at all frequencies but the first.
std::vector<std::complex<float>> sample_first_frequency(const FrameVectors& vectors,
                                                        const MeasurementPattern& pattern) {
  std::vector<std::complex<float>> values = vectors.compute_median();
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (pattern[index].frequency_hz != pattern.front().frequency_hz) values[index] = NAN;
  }
  return values;
}

DescribedTable describe_detected(const DetectedPattern& detected) {
  DescribedTable table{detected.vectors, {}, detected.is_relative, detected.pattern.describe()};
  for (const Measurement& row : detected.pattern.table()) table.pattern.entries.push_back({row});
  return table;
}

DescribedTable apply_pattern_file(Matrix matrix, const std::string& name, const InputOptions& options) {
  StatedPattern pattern = read_pattern_file(options.pattern_file, options);
  const MeasurementPattern& entries = pattern.entries;
  const MeasurementTable table = list_electrodes(entries);
  std::set<std::pair<int, int>> drives;
  for (const Measurement& row : table) drives.emplace(row.source, row.sink);
  const FrameShape shape{
      .lengths = {entries.size()}, .drive_counts = {drives.size()}, .compute_misfit = [&](const FrameVectors& vectors) {
        return compute_disc_misfit(table, sample_first_frequency(vectors, entries), count_electrodes(entries, options));
      }};
  const std::size_t row_count = matrix.rows, column_count = matrix.columns;
  std::vector<FrameVectors> found = find_frame_vectors(std::move(matrix), name, shape, options);
  if (found.empty()) {
    throw InputError(
        std::format("{} is a table of {} x {} numbers, but {} lists {} measurements. A frame needs a value for each.",
                    name, row_count, column_count, options.pattern_file.string(), entries.size()));
  }
  std::ranges::stable_sort(found, {}, shape.compute_misfit);
  if (found.size() > 1 && !is_clearly_better(shape.compute_misfit(found[0]), shape.compute_misfit(found[1]))) {
    throw InputError(
        std::format("{} could have a frame in each row or each column. Give --frames-in rows or columns.", name));
  }
  std::string description = std::format("{} values a frame as {} lists", entries.size(), options.pattern_file.string());
  return {found.front(), std::move(pattern), options.kind == InputOptions::Kind::kRelative, std::move(description)};
}

/// Empty, with `matrix` unchanged, unless the table or `options.pattern_file` states the pattern.
std::optional<DescribedTable> describe_stated(Matrix& matrix, const std::string& name, const InputOptions& options) {
  std::optional<ElectrodeTable> table = read_electrode_table(matrix, name, options);
  if (!table && options.pattern_file.empty()) return std::nullopt;
  if (options.order || options.drive_skip || options.measure_skip) {
    throw InputError(std::format("{} states the electrodes. Leave out --order, --drive-skip and --measure-skip.",
                                 table ? name : options.pattern_file.string()));
  }
  if (!table) return apply_pattern_file(std::move(matrix), name, options);
  if (!options.pattern_file.empty()) {
    throw InputError(std::format("{} has its own electrode columns. Leave out --pattern.", name));
  }
  std::string description = std::format("{} values a frame with their electrodes", table->frames.columns);
  return DescribedTable{{std::make_shared<const Matrix>(std::move(table->frames))},
                        std::move(table->pattern),
                        options.kind == InputOptions::Kind::kRelative,
                        std::move(description)};
}

/// Of each run of consecutive vectors. Unknown frequencies are numbered 1, 2, 3 ...
std::vector<double> choose_frequencies(const DescribedTable& table, const std::string& name,
                                       const InputOptions& options) {
  const std::size_t vector_count = table.vectors.get_count();
  if (const std::size_t count = options.frequencies_hz.size(); count > 0) {
    if (table.pattern.has_frequencies) {
      throw InputError(std::format(
          "{} has stated frequencies. Leave out --frequencies; --select-frequencies chooses among them.", name));
    }
    if (std::set<double>(std::from_range, options.frequencies_hz).size() != count || vector_count % count != 0) {
      throw InputError(
          std::format("{} has {} vectors, so --frequencies must list distinct values, and their count must divide {}.",
                      name, vector_count, vector_count));
    }
    return options.frequencies_hz;
  }
  if (!table.is_relative || table.pattern.has_frequencies) return {1};
  if (std::cmp_greater(vector_count, options.frequency_selection.empty() ? kMaxFrequencies : kMaxFileFrequencies)) {
    throw InputError(
        std::format("{} has {} vectors of relative changes. If they are frames, give their frequency with "
                    "--frequencies. If they are frequencies, choose at most {} with --select-frequencies.",
                    name, vector_count, kMaxFrequencies));
  }
  std::vector<double> numbers(vector_count);
  std::ranges::iota(numbers, 1);
  return numbers;
}

/// Sets the scale of measurements on driven electrodes to 0. Single-ended ones are kept for the electrode checks,
/// unless they are placeholders.
void drop_driven_entries(DescribedTable& table) {
  const std::vector<std::complex<float>> median = table.vectors.compute_median();
  MeasurementPattern& entries = table.pattern.entries;
  bool has_driven_potentials = false;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Measurement& row = entries[index].electrodes;
    has_driven_potentials |= row.minus == kGround && touches_drive(row) && std::abs(median[index]) > 0;
  }
  for (PatternEntry& entry : entries) {
    if (!has_driven_potentials && touches_drive(entry.electrodes)) entry.scale = 0;
  }
}

/// Gives voltages the signs of their electrodes, whichever way round the pairs were taken, and also if only the
/// magnitudes of differences were kept.
void align_signs(DescribedTable& table, int electrodes) {
  MeasurementPattern& entries = table.pattern.entries;
  const MeasurementTable rows = list_electrodes(entries);
  int agreement = 0;
  bool is_signed = rows.front().minus == kGround;
  for (const auto& [model, data] :
       compare_with_disc(rows, sample_first_frequency(table.vectors, entries), electrodes)) {
    agreement += static_cast<int>(model * data > 0) - static_cast<int>(model * data < 0);
    is_signed |= data < 0;
  }
  for (PatternEntry& entry : entries) {
    if (entry.scale != 0 && (is_signed ? agreement < 0 : disc_voltage(entry.electrodes, electrodes) < 0)) {
      entry.scale = -entry.scale;
    }
  }
}

/// A table's unit is unknown and does not matter, but microvolts or a converter's counts must not pass for absurd.
float choose_unit_scale(const DescribedTable& table) {
  const std::vector<std::complex<float>> median = table.vectors.compute_median();
  float largest = 0;
  for (std::size_t index = 0; index < median.size(); ++index) {
    const Measurement& row = table.pattern.entries[index].electrodes;
    if (row.minus == kGround || !touches_drive(row)) largest = std::max(largest, std::abs(median[index]));
  }
  return !table.is_relative && largest > 1e3F && largest < 1e10F ? 1e-6F : 1;
}

std::unique_ptr<Input> make_table_input(DescribedTable table, const std::string& name, float unit_scale,
                                        std::vector<std::string> warnings, const InputOptions& options) {
  drop_driven_entries(table);
  if (!table.is_relative) align_signs(table, count_electrodes(table.pattern.entries, options));
  const std::vector<double> frequencies_hz = choose_frequencies(table, name, options);
  MeasurementPattern pattern;
  for (const double frequency_hz : frequencies_hz) {
    for (const auto& [row, stated_hz, scale] : table.pattern.entries) {
      pattern.push_back({row, table.pattern.has_frequencies ? stated_hz : frequency_hz, scale * unit_scale});
    }
  }

  const FrameVectors& vectors = table.vectors;
  const char* quantity = pattern.front().electrodes.minus == kGround ? "single-ended potentials" : "voltages";
  InputInfo info{
      .size = vectors.get_count() / frequencies_hz.size(),
      .current_a = vectors.matrix->current_a,
      .relative = table.is_relative,
      .format = std::format("{}, {}{}{}", table.is_relative ? "relative changes" : quantity, table.description,
                            vectors.arrangement.empty() ? "" : ", with ", vectors.arrangement),
      .warnings = std::move(warnings),
      .allows_missing = true};
  auto load_frame = [vectors, run_length = frequencies_hz.size()](std::size_t frame_index) {
    std::vector<std::complex<float>> values;
    for (std::size_t index = 0; index < run_length; ++index) {
      values.append_range(vectors.copy_vector(frame_index * run_length + index));
    }
    return values;
  };
  return make_pattern_input(std::move(info), name, pattern, std::move(load_frame));
}

}  // namespace

std::unique_ptr<Input> open_vectors(Matrix matrix, const std::string& name, InputOptions options) {
  const std::string axes = flatten_array_axes(matrix, name, options);
  std::vector<std::string> warnings = std::move(matrix.warnings);
  std::optional<DescribedTable> table = describe_stated(matrix, name, options);
  if (!table) table = describe_detected(detect_pattern(std::move(matrix), name, options));
  if (!axes.empty()) table->vectors.arrangement = axes;
  return make_table_input(*table, name, choose_unit_scale(*table), std::move(warnings), options);
}

InputPair open_vector_pair(Matrix matrix, const std::string& name, Matrix reference, const std::string& reference_name,
                           InputOptions options) {
  // The frequency axis of either applies to both.
  const std::string axes = flatten_array_axes(matrix, name, options);
  flatten_array_axes(reference, reference_name, options);
  std::vector<std::string> warnings = std::move(matrix.warnings);
  std::vector<std::string> reference_warnings = std::move(reference.warnings);
  std::optional<DescribedTable> frames = describe_stated(matrix, name, options);
  std::optional<DescribedTable> references = describe_stated(reference, reference_name, options);
  if (!frames && !references) {
    const auto detected = detect_pattern_pair(std::move(matrix), name, std::move(reference), reference_name, options);
    frames = describe_detected(detected.first);
    references = describe_detected(detected.second);
  } else if (!frames) {
    frames = describe_detected(detect_pattern(std::move(matrix), name, options));
  } else if (!references) {
    references = describe_detected(detect_pattern(std::move(reference), reference_name, options));
  }
  if (!axes.empty()) frames->vectors.arrangement = axes;
  const float unit_scale = std::min(choose_unit_scale(*frames), choose_unit_scale(*references));
  return {make_table_input(*frames, name, unit_scale, std::move(warnings), options),
          make_table_input(*references, reference_name, unit_scale, std::move(reference_warnings), options)};
}

}  // namespace eit
