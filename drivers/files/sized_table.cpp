#include "drivers/files/sized_table.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "protocol/util/error.h"

namespace eit {
namespace {

/// The part of a table from a first row and column on, which are 0 or 1, and perhaps turned.
struct View {
  const Matrix& table;
  bool turned;
  std::size_t top;
  std::size_t left;

  [[nodiscard]] std::size_t rows() const { return (turned ? table.columns : table.rows) - top; }
  [[nodiscard]] std::size_t columns() const { return (turned ? table.rows : table.columns) - left; }
  [[nodiscard]] std::size_t index(std::size_t row, std::size_t column) const {
    return turned ? column * table.columns + row : row * table.columns + column;
  }

  /// Whether all that is left out counts from 0 or 1, as pandas and spreadsheets number rows and columns.
  [[nodiscard]] bool drops_only_numbering() const {
    const auto counts = [&](std::size_t first, std::size_t step, std::size_t length) {
      const float start = table.real[first];
      for (std::size_t i = 0; i < length; ++i) {
        if (table.real[first + i * step] != start + static_cast<float>(i)) return false;
      }
      return start == 0 || start == 1;
    };
    // A first row of only 0, 1 may well be values.
    if (top > left && columns() < 3) return false;
    return (top == 0 || counts(index(0, left), index(0, 1), columns())) &&
           (left == 0 || counts(index(top, 0), index(1, 0), rows()));
  }

  [[nodiscard]] std::vector<float> gather(const std::vector<float>& values) const {
    std::vector<float> part(values.empty() ? 0 : rows() * columns());
    for (std::size_t i = 0; i < part.size(); ++i) part[i] = values[index(top + i / columns(), left + i % columns())];
    return part;
  }
};

View fitting_view(const Matrix& table, std::size_t columns) {
  for (const auto& [top, left] : {std::pair{1U, 1U}, {1U, 0U}, {0U, 1U}, {0U, 0U}}) {
    for (const bool turned : {false, true}) {
      const View view{table, turned, top, left};
      if (view.columns() == columns && view.rows() > 0 && view.drops_only_numbering()) return view;
    }
  }
  return {table, false, 0, 0};
}

}  // namespace

Matrix read_sized_table(const std::filesystem::path& file, std::size_t columns, const std::string& variable,
                        const std::string& variable_option) {
  Matrix whole = read_matrix(file, variable, variable_option);
  const View view = fitting_view(whole, columns);
  const bool as_read = !view.turned && view.top + view.left == 0;
  const std::size_t width = whole.columns;
  Matrix table = as_read ? std::move(whole)
                         : Matrix{view.rows(), view.columns(), view.gather(whole.real), view.gather(whole.imaginary)};
  const auto bad = std::ranges::find_if_not(table.real, [](float value) { return std::isfinite(value); });
  if (bad != table.real.end()) {
    const std::size_t i = bad - table.real.begin();
    const std::size_t at = as_read ? i : view.index(view.top + i / table.columns, view.left + i % table.columns);
    throw InputError(std::format("{}: row {}, column {} of the table is empty or not a finite number. Fill it in.",
                                 file.string(), at / width + 1, at % width + 1));
  }
  return table;
}

}  // namespace eit
