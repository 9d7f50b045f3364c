#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drivers/files/text.h"
#include "drivers/files/text_cell.h"

namespace eit {

/// Reads a CSV file by the names of its columns, row by row. Names match in any letter case and punctuation, so
/// "Volume (mm³)" is volume_mm3. Titles, empty rows, totals, footnotes and repeated headers are skipped. Every failure
/// is an InputError that names the file, and the line if there is one.
class NamedTable {
 public:
  using Column = std::optional<std::size_t>;  ///< An absent column reads as empty cells.

  NamedTable(const std::filesystem::path& file, const std::vector<std::string_view>& required_columns);
  /// For text that came from `origin`.
  NamedTable(std::filesystem::path origin, std::string text, const std::vector<std::string_view>& required_columns);
  NamedTable(const NamedTable&) = delete;
  NamedTable& operator=(const NamedTable&) = delete;

  /// Also matches the name followed by a unit in brackets, unless the name ends in a unit itself.
  [[nodiscard]] Column find_column(std::string_view name) const;

  /// What the column's heading has in brackets; may be empty.
  [[nodiscard]] std::string get_heading_unit(std::size_t column) const;

  /// False at the end.
  bool read_row();

  [[nodiscard]] std::string get_text(Column column) const;

  /// Empty for an empty cell, NaN or #N/A. All numbers that are read must have the same decimal mark.
  std::optional<double> get_number(Column column);

  /// As get_number, for a part of a cell.
  std::optional<double> convert_number(std::string_view text, std::size_t column);

  /// Throws InputError for the current row.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  bool read_header(const std::vector<std::string_view>& required_columns);

  std::filesystem::path file_;
  std::string text_;
  Lines lines_;
  char separator_ = ',';
  char decimal_mark_ = 0;
  std::size_t min_cell_count_ = 0;
  std::vector<std::string> headings_;
  std::vector<Cell> cells_;
};

}  // namespace eit
