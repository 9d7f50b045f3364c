#pragma once

// The meaning of a table's columns, from their headings or else from their values.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "drivers/files/matrix.h"

namespace eit {

enum class ColumnRole { kUnknown, kLabel, kFrame, kFrequency, kReal, kImaginary, kPhase, kCurrent, kStatistic };

using ColumnIndices = std::vector<std::size_t>;

/// The voltages of one frame differ by a factor of several; the currents of one instrument by a few percent.
bool is_nearly_constant(const Matrix& table, std::size_t column);

/// By its heading; kUnknown if the table has none.
ColumnRole get_column_role(const Matrix& table, std::size_t column);

ColumnIndices find_columns(const Matrix& table, ColumnRole role);

/// The positive values of the column of frequencies, converted from the unit of its heading; empty if there is no such
/// column. Throws InputError, which begins with `name`.
std::vector<double> read_frequency_column(const Matrix& table, const std::string& name);

/// The columns that hold measured values. `imaginary` and `phase` are empty, or as long as `real`.
struct ValueColumns {
  ColumnIndices real;  ///< Magnitudes, if there is a phase.
  ColumnIndices imaginary;
  ColumnIndices phase;
  std::optional<std::size_t> current;
};

/// Those among `candidates` whose headings say that they are real and imaginary parts, or else voltages or impedances.
std::optional<ValueColumns> find_named_value_columns(const Matrix& table, const ColumnIndices& candidates);

/// `candidates` as real and imaginary parts: alternating, or in two halves. Three columns are the two parts and the
/// current, if the third is nearly constant.
std::optional<ValueColumns> pair_complex_columns(const Matrix& table, const ColumnIndices& candidates, bool alternate);

/// True if no imaginary column could be another frame like its real column: its sign or its scale differs.
bool is_evidently_complex(const Matrix& table, const ValueColumns& columns);

/// A column for each of `columns.real`. With a current column, each row is scaled to the median current, which becomes
/// the result's `current_a`; a row without a current is NaN.
Matrix gather_values(const Matrix& table, const ValueColumns& columns);

}  // namespace eit
