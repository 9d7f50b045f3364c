#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace eit {

/// Finds a text table's column headings among the titles and comments before its data.
class HeaderFinder {
 public:
  /// `line` has no comment marker, and must outlive this. Only the last few lines are kept.
  void add_line(std::string_view line);

  /// The headings of the ascending `columns` of a table whose rows have `cell_count` cells; empty if no line has them.
  /// The line with the most distinct headings wins, so that a row of units does not.
  [[nodiscard]] std::vector<std::string> find_headings(const std::vector<std::size_t>& columns, std::size_t cell_count,
                                                       char data_separator) const;

 private:
  std::deque<std::string_view> lines_;
};

}  // namespace eit
