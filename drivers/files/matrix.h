#pragma once

#include <complex>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace eit {

inline constexpr std::size_t kMaxMatrixValues = std::size_t{1} << 26;
inline constexpr std::size_t kMaxMatrixFileBytes = std::size_t{1} << 30;

/// A table of numbers. A plain list is one column. An empty cell is NaN.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<float> real;       ///< [row, column]
  std::vector<float> imaginary;  ///< The same, or empty if the table is real.
  /// The columns of a text table that are empty in every row, and were dropped from before and after `columns`.
  std::size_t leading_empty_count = 0;
  std::size_t trailing_empty_count = 0;
  std::vector<std::string> headings;  ///< One for each column, or empty.
  std::vector<std::string> warnings;  ///< Sentences for the user about rows that were left out.
  std::optional<double> current_a;    ///< The current of all values, if the table had a column of currents.
  /// Of an array with more than two axes, whose last is `columns`; empty for a table.
  std::vector<std::size_t> shape;

  [[nodiscard]] std::complex<float> at(std::size_t row, std::size_t column) const {
    const std::size_t index = row * columns + column;
    return {real[index], imaginary.empty() ? 0 : imaginary[index]};
  }

  [[nodiscard]] std::vector<float> copy_real_column(std::size_t column) const;

  /// True if the last row equals the one before it, as a logger's final flush leaves it.
  [[nodiscard]] bool repeats_last_row() const;
};

/// Only the values and `current_a`.
Matrix transpose(const Matrix& matrix);

/// A matrix of an array's shape, with no values yet. Axes of length 1 beyond two are dropped. Throws
/// InputError, beginning with `name`, if it is empty or beyond the limits.
Matrix shaped_matrix(std::vector<std::size_t> shape, const std::string& name);

/// The index in `matrix` of each value of a column-major array of its shape.
class ColumnMajorIndex {
 public:
  explicit ColumnMajorIndex(const Matrix& matrix);

  /// For the first value, and then for each following one.
  std::size_t take_next();

 private:
  struct Counter {
    std::size_t size;
    std::size_t stride;
    std::size_t position = 0;
  };
  std::vector<Counter> axes_;
  std::size_t index_ = 0;
};

/// Throws InputError, beginning with `name`, if `array` has more than two axes.
Matrix require_table(Matrix array, const std::string& name);

/// Reads a table that is not empty from a .npy, .npz or MATLAB file, or text as people and spreadsheets save it (any
/// usual separator, decimal commas, titles, headers, row labels). `variable` chooses among a file's arrays;
/// `variable_option` is what the user calls that choice, for the message when it is needed. Throws InputError.
Matrix read_matrix(const std::filesystem::path& file, const std::string& variable = "",
                   const std::string& variable_option = "");

/// As read_matrix(), but also for an array with more than two axes.
Matrix read_table_or_array(const std::filesystem::path& file, const std::string& variable,
                           const std::string& variable_option);

}  // namespace eit
