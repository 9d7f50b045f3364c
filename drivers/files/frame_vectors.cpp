#include "drivers/files/frame_vectors.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "drivers/files/table_columns.h"
#include "drivers/files/text_cell.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

using Axis = InputOptions::Axis;
using SharedMatrix = std::shared_ptr<const Matrix>;

/// The first vector only numbers the measurements, as pandas and spreadsheets do.
bool starts_with_numbering(const FrameVectors& vectors) {
  if (vectors.get_count() < 2 || vectors.get_length() < 3) return false;
  for (std::size_t index = 2; index < vectors.get_length(); ++index) {
    if (vectors.at(0, index) != vectors.at(0, index - 1) + 1.0F) return false;
  }
  return true;
}

/// Each vector begins with its number, time or frequency.
bool has_labels(const FrameVectors& vectors) {
  for (std::size_t index = 0; index < vectors.get_count(); ++index) {
    const float label = vectors.at(index, 0).real();
    if (vectors.get_count() < 4 && label != std::floor(label)) return false;
    if (index > 0 && !(label >= vectors.at(index - 1, 0).real())) return false;
  }
  return true;
}

/// With `leading_count` columns of NaN before it, and `trailing_count` after.
Matrix pad_columns(const Matrix& matrix, std::size_t leading_count, std::size_t trailing_count,
                   const std::string& name) {
  Matrix padded = shaped_matrix({matrix.rows, leading_count + matrix.columns + trailing_count}, name);
  const auto pad = [&](const std::vector<float>& values) {
    std::vector<float> result(values.empty() ? 0 : padded.rows * padded.columns, NAN);
    for (std::size_t index = 0; index < values.size(); ++index)
      result[index / matrix.columns * padded.columns + leading_count + index % matrix.columns] = values[index];
    return result;
  };
  padded.real = pad(matrix.real);
  padded.imaginary = pad(matrix.imaginary);
  return padded;
}

/// The values of `row_count` rows from `first_row`, in the same order, in rows of `column_count`.
Matrix reshape_rows(const Matrix& matrix, std::size_t first_row, std::size_t row_count, std::size_t column_count) {
  const auto copy_rows = [&](std::span<const float> values) {
    if (!values.empty()) values = values.subspan(first_row * matrix.columns, row_count * matrix.columns);
    return std::vector<float>(std::from_range, values);
  };
  return {.rows = row_count * matrix.columns / column_count,
          .columns = column_count,
          .real = copy_rows(matrix.real),
          .imaginary = copy_rows(matrix.imaginary),
          .current_a = matrix.current_a};
}

/// All columns but the leading integer ones, which number rows, drives or frames. All if every column is integer.
ColumnIndices find_non_index_columns(const Matrix& table) {
  const auto is_integer = [&](std::size_t column) {
    return std::ranges::all_of(std::views::iota(0UZ, table.rows), [&](std::size_t row) {
      const float value = table.at(row, column).real();
      return value == std::floor(value);
    });
  };
  ColumnIndices columns(std::from_range, std::views::iota(0UZ, table.columns));
  const auto first = std::ranges::find_if_not(columns, is_integer);
  if (first != columns.end()) columns.erase(columns.begin(), first);
  return columns;
}

/// Keeps only the values, where the headings tell which columns they are. Returns how, for the user.
std::string apply_headings(Matrix& table, const std::string& name, const InputOptions& options) {
  if (table.headings.empty()) return "";
  ColumnIndices columns(std::from_range, std::views::iota(0UZ, table.columns));
  if (const auto named = find_named_value_columns(table, columns);
      named && (!named->imaginary.empty() || !named->phase.empty() ||
                (named->current && is_nearly_constant(table, *named->current)))) {
    const std::set<double> frequencies_hz(std::from_range, read_frequency_column(table, name));
    if (frequencies_hz.size() > 1 && options.frequencies_hz.empty()) {
      throw InputError(std::format(
          "{} has {} frequencies, and no electrode columns. List them with --frequencies, in the order of the rows.",
          name, frequencies_hz.size()));
    }
    table = gather_values(table, *named);
    return table.imaginary.empty() ? "voltage and current columns" : "complex columns";
  }
  // A frame may be named "trial" too, but its values are not ascending.
  const auto is_label = [&](std::size_t column) {
    const ColumnRole role = get_column_role(table, column);
    return (role == ColumnRole::kLabel || role == ColumnRole::kFrame) &&
           std::ranges::is_sorted(table.copy_real_column(column));
  };
  std::erase_if(columns, is_label);
  const ColumnIndices statistics = find_columns(table, ColumnRole::kStatistic);
  const std::size_t first_value_column = find_non_index_columns(table).front();
  const auto frame_count = std::ranges::count_if(columns, [&](std::size_t column) {
    return column >= first_value_column && !std::ranges::binary_search(statistics, column);
  });
  // A mean with fewer than two frames beside it is not computed from them, and so is a frame itself.
  const std::size_t statistic_count = std::erase_if(columns, [&](std::size_t column) {
    return std::ranges::binary_search(statistics, column) &&
           (frame_count > 1 || !is_summary_label(table.headings[column]));
  });
  if (columns.empty() || columns.size() == table.columns) return "";
  Matrix values = gather_values(table, {.real = columns});
  values.trailing_empty_count = table.trailing_empty_count;
  table = std::move(values);
  return statistic_count > 0 ? "the columns of statistics left out" : "";
}

class ArrangementSearch {
 public:
  ArrangementSearch(const std::string& name, const FrameShape& shape, const InputOptions& options)
      : name_(name), shape_(shape), options_(options) {}

  std::vector<FrameVectors> run(Matrix matrix) {
    const std::string arrangement = apply_headings(matrix, name_, options_);
    const auto table = std::make_shared<const Matrix>(std::move(matrix));
    offer(find_direct_vectors(table, arrangement));
    if (best_.empty()) offer_padded(*table);
    if (!best_.empty() && (options_.frames_in || options_.kind == InputOptions::Kind::kRelative ||
                           best_.front().get_length() == shape_.relative_length)) {
      return best_;
    }

    const std::size_t first_row = starts_with_numbering({table}) ? 1 : 0;
    const SharedMatrix body =
        first_row == 0 ? table
                       : std::make_shared<const Matrix>(reshape_rows(*table, 1, table->rows - 1, table->columns));
    const ColumnIndices columns = find_non_index_columns(*body);
    const auto alternating = arrangement.empty() ? pair_complex_columns(*body, columns, true) : std::nullopt;
    const bool is_complex =
        alternating && options_.frequencies_hz.size() < 2 && is_evidently_complex(*body, *alternating);
    if (is_complex) {
      ArrangementSearch complex_search(name_, shape_, options_);
      complex_search.offer_columns(*body, *alternating, kComplexColumns);
      // Columns of noise or of relative changes are unlike each other too.
      const bool is_plausible = alternating->real.size() == 1 || complex_search.best_misfit_ < kUnrelatedMisfit;
      if (is_plausible && !complex_search.best_.empty() &&
          !is_clearly_better(best_misfit_, complex_search.best_misfit_)) {
        return complex_search.best_;
      }
    }
    if (!is_improvable()) return best_;
    offer_columns(*body, {.real = columns}, arrangement);
    for (const bool alternate : {true, false}) {
      const auto paired = arrangement.empty() ? pair_complex_columns(*body, columns, alternate) : std::nullopt;
      if (paired && is_improvable()) offer_columns(*body, *paired, kComplexColumns);
    }
    return best_;
  }

 private:
  static constexpr const char* kComplexColumns = "real and imaginary columns";

  /// Avoids copying a large table that is already understood.
  [[nodiscard]] bool is_improvable() const { return is_clearly_better(0, best_misfit_); }

  /// Offers come in order of preference.
  void offer(std::vector<FrameVectors> candidates) {
    double misfit = INFINITY;
    for (const FrameVectors& vectors : candidates) misfit = std::min(misfit, shape_.compute_misfit(vectors));
    if (candidates.empty() || !is_clearly_better(misfit, best_misfit_)) return;
    best_ = std::move(candidates);
    best_misfit_ = misfit;
  }

  [[nodiscard]] std::vector<FrameVectors> find_direct_vectors(const SharedMatrix& table,
                                                              const std::string& arrangement) const {
    std::vector<FrameVectors> found;
    for (const Axis axis : {Axis::kColumns, Axis::kRows}) {
      if (options_.frames_in.value_or(axis) != axis) continue;
      FrameVectors vectors{.matrix = table, .axis = axis, .arrangement = arrangement};
      if (starts_with_numbering(vectors)) vectors.first_vector = 1;
      if (!shape_.lengths.contains(vectors.get_length()) && has_labels(vectors)) vectors.first_value = 1;
      if (shape_.lengths.contains(vectors.get_length())) found.push_back(std::move(vectors));
    }
    return found;
  }

  /// Empty outer columns may be missing measurements; the last may also come from a separator at the end of each row.
  void offer_padded(const Matrix& table) {
    for (const std::size_t count : {table.trailing_empty_count, std::max(table.trailing_empty_count, 1UZ) - 1}) {
      if (table.leading_empty_count + count == 0 || !best_.empty()) break;
      offer(find_direct_vectors(
          std::make_shared<const Matrix>(pad_columns(table, table.leading_empty_count, count, name_)), ""));
    }
  }

  void offer_columns(const Matrix& table, const ValueColumns& columns, const std::string& arrangement) {
    auto values = std::make_shared<const Matrix>(gather_values(table, columns));
    offer_shapes(values, arrangement);
    if (!values->repeats_last_row()) return;
    values = std::make_shared<const Matrix>(reshape_rows(*values, 0, values->rows - 1, values->columns));
    offer_shapes(values, join_phrases(arrangement, "a repeated last row"));
  }

  void offer_shapes(const SharedMatrix& values, const std::string& arrangement) {
    offer(find_direct_vectors(values, arrangement));
    if (options_.frames_in) return;
    const auto offer_reshaped = [&](const Matrix& source, std::size_t length, const char* phrase) {
      offer({{.matrix = std::make_shared<const Matrix>(reshape_rows(source, 0, source.rows, length)),
              .arrangement = join_phrases(arrangement, phrase)}});
    };
    const auto is_voltage_length = [&](std::size_t length) {
      return shape_.lengths.contains(length) && length != shape_.relative_length;
    };
    for (const std::size_t drive_count : shape_.drive_counts) {
      if (values->rows % drive_count == 0 && is_voltage_length(drive_count * values->columns)) {
        offer_reshaped(*values, drive_count * values->columns, "a row for each drive");
      }
      if (values->columns % drive_count == 0 && is_voltage_length(drive_count * values->rows)) {
        offer_reshaped(transpose(*values), drive_count * values->rows, "a column for each drive");
      }
    }
    if (std::min(values->rows, values->columns) > 1) return;
    for (const std::size_t length : shape_.lengths) {
      if (values->real.size() % length == 0 && is_voltage_length(length)) {
        offer_reshaped(*values, length, "frames end to end");
      }
    }
  }

  static std::string join_phrases(const std::string& first, const std::string& second) {
    return first.empty() ? second : first + " and " + second;
  }

  const std::string& name_;
  const FrameShape& shape_;
  const InputOptions& options_;
  std::vector<FrameVectors> best_;
  double best_misfit_ = INFINITY;
};

}  // namespace

std::size_t FrameVectors::get_count() const {
  return (axis == Axis::kRows ? matrix->rows : matrix->columns) - first_vector;
}

std::size_t FrameVectors::get_length() const {
  return (axis == Axis::kRows ? matrix->columns : matrix->rows) - first_value;
}

std::complex<float> FrameVectors::at(std::size_t vector_index, std::size_t value_index) const {
  vector_index += first_vector;
  value_index += first_value;
  return axis == Axis::kRows ? matrix->at(vector_index, value_index) : matrix->at(value_index, vector_index);
}

std::vector<std::complex<float>> FrameVectors::copy_vector(std::size_t vector_index) const {
  std::vector<std::complex<float>> values(get_length());
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = at(vector_index, index);
  return values;
}

std::vector<std::complex<float>> FrameVectors::compute_median(std::size_t sample_count) const {
  std::vector<std::complex<float>> medians(get_length(), NAN);
  for (std::size_t index = 0; index < medians.size(); ++index) {
    std::vector<std::complex<float>> sample;
    for (std::size_t vector_index = 0; vector_index < get_count() && sample.size() < sample_count; ++vector_index) {
      if (const std::complex<float> value = at(vector_index, index); std::isfinite(std::abs(value))) {
        sample.push_back(value);
      }
    }
    std::ranges::sort(sample, {}, get_signed_magnitude);
    if (!sample.empty()) medians[index] = sample[sample.size() / 2];
  }
  return medians;
}

std::vector<FrameVectors> find_frame_vectors(Matrix table, const std::string& name, const FrameShape& shape,
                                             const InputOptions& options) {
  return ArrangementSearch(name, shape, options).run(std::move(table));
}

}  // namespace eit
