#include "drivers/files/matrix.h"

#include <algorithm>
#include <format>

#include "drivers/files/array_file.h"
#include "drivers/files/npy.h"
#include "drivers/files/text_table.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "protocol/util/text_file.h"

namespace eit {

std::vector<float> Matrix::copy_real_column(std::size_t column) const {
  std::vector<float> values(rows);
  for (std::size_t row = 0; row < rows; ++row) values[row] = real[row * columns + column];
  return values;
}

bool Matrix::repeats_last_row() const {
  for (std::size_t column = 0; column < columns && rows > 1; ++column) {
    if (at(rows - 1, column) != at(rows - 2, column)) return false;
  }
  return rows > 1;
}

Matrix transpose(const Matrix& matrix) {
  const auto transpose_values = [&](const std::vector<float>& values) {
    std::vector<float> result(values.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
      result[index % matrix.columns * matrix.rows + index / matrix.columns] = values[index];
    }
    return result;
  };
  return {.rows = matrix.columns,
          .columns = matrix.rows,
          .real = transpose_values(matrix.real),
          .imaginary = transpose_values(matrix.imaginary),
          .current_a = matrix.current_a};
}

Matrix shaped_matrix(std::vector<std::size_t> shape, const std::string& name) {
  if (std::ranges::contains(shape, 0)) throw InputError(std::format("{} is empty. Save it again.", name));
  if (shape.size() > 2) std::erase(shape, 1);
  if (shape.size() < 2) shape.resize(2, 1);
  // As a real number, which a damaged shape cannot overflow.
  if (std::ranges::fold_left(shape, 1.0, std::multiplies{}) > kMaxMatrixValues) {
    throw InputError(
        std::format("{} is too large: its shape is [{}], and the limit is {} values. Split it into several files.",
                    name, comma_list(shape), kMaxMatrixValues));
  }
  Matrix matrix{.rows = std::ranges::fold_left(shape, 1UZ, std::multiplies{}) / shape.back(), .columns = shape.back()};
  if (shape.size() > 2) matrix.shape = std::move(shape);
  return matrix;
}

ColumnMajorIndex::ColumnMajorIndex(const Matrix& matrix) {
  std::size_t stride = matrix.rows * matrix.columns;
  for (const std::size_t size : matrix.shape.empty() ? std::vector{matrix.rows, matrix.columns} : matrix.shape) {
    stride /= size;
    axes_.push_back({size, stride});
  }
}

std::size_t ColumnMajorIndex::take_next() {
  const std::size_t index = index_;
  for (Counter& axis : axes_) {
    index_ += axis.stride;
    if (++axis.position < axis.size) break;
    index_ -= axis.size * axis.stride;
    axis.position = 0;
  }
  return index;
}

Matrix require_table(Matrix array, const std::string& name) {
  if (array.shape.empty()) return array;
  throw InputError(std::format("{} has {} dimensions, of the sizes {}. Reshape it into a table.", name,
                               array.shape.size(), comma_list(array.shape)));
}

Matrix read_matrix(const std::filesystem::path& file, const std::string& variable, const std::string& variable_option) {
  return require_table(read_table_or_array(file, variable, variable_option), file.string());
}

Matrix read_table_or_array(const std::filesystem::path& file, const std::string& variable,
                           const std::string& variable_option) {
  const std::string name = file.string();
  const std::size_t size = checked_file_size(file, kMaxMatrixFileBytes);
  if (const auto arrays = open_array_file(file)) return arrays->read_selected_array(variable, variable_option);
  if (!variable.empty()) {
    throw InputError(std::format("{} is not a MATLAB or .npz file, so it has no variable \"{}\".", name, variable));
  }

  const std::string head = read_bytes(file, 4096);
  if (head.starts_with(kNpyMagic)) return parse_npy(read_bytes(file, size), name);
  if (!is_utf16(head) && head.contains('\0')) {
    throw InputError(std::format(
        "{} is a binary file of an unknown kind. Expected a table as text, CSV, .npy, .npz or .mat.", name));
  }
  return parse_text_table(read_text(file, kMaxMatrixFileBytes), name);
}

}  // namespace eit
