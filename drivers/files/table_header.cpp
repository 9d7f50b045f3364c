#include "drivers/files/table_header.h"

#include <set>

#include "drivers/files/text_cell.h"

namespace eit {
namespace {

/// Without empty cells at the end. At blanks, "Real [V]" is one cell.
std::vector<std::string> split_header(std::string_view line, char separator) {
  std::vector<Cell> cells;
  split_cells(line, separator, cells);
  std::vector<std::string> headings;
  for (const Cell& cell : cells) {
    const bool is_unit = separator == ' ' && (cell.text.starts_with('[') || cell.text.starts_with('('));
    if (!is_unit || headings.empty()) headings.emplace_back();
    headings.back() += cell.text;
  }
  while (!headings.empty() && headings.back().empty()) headings.pop_back();
  return headings;
}

}  // namespace

void HeaderFinder::add_line(std::string_view line) {
  constexpr std::size_t kMaxLineCount = 20;
  if (lines_.size() == kMaxLineCount) lines_.pop_front();
  lines_.push_back(line);
}

std::vector<std::string> HeaderFinder::find_headings(const std::vector<std::size_t>& columns, std::size_t cell_count,
                                                     char data_separator) const {
  std::vector<std::string> best;
  std::size_t best_distinct_count = 1;
  for (const std::string_view line : lines_) {
    // A comment may have another separator than the data.
    for (const char separator : {' ', ',', '\t', data_separator}) {
      const std::vector<std::string> cells = split_header(line, separator);
      // Only a delimited header may name more columns than a row has; any other such line is a title.
      const bool is_delimited = separator == data_separator && separator != ' ';
      if (cells.size() <= columns.back() || (!is_delimited && cells.size() > cell_count)) continue;
      std::vector<std::string> headings;
      headings.reserve(columns.size());
      for (const std::size_t column : columns) headings.push_back(cells[column]);
      const std::size_t distinct_count = std::set<std::string_view>(headings.begin(), headings.end()).size();
      if (distinct_count < best_distinct_count) continue;
      best_distinct_count = distinct_count;
      best = std::move(headings);
    }
  }
  return best;
}

}  // namespace eit
