#pragma once

#include <algorithm>
#include <format>
#include <ranges>
#include <string>
#include <vector>

namespace eit {

/// Rows of equal length, in left-aligned columns.
inline std::string align_columns(const std::vector<std::vector<std::string>>& rows) {
  const auto count_code_points = [](const std::string& text) -> std::size_t {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
  };
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (auto&& [width, cell] : std::views::zip(widths, row)) width = std::max(width, count_code_points(cell));
  }
  std::string text;
  for (const auto& row : rows) {
    for (const auto& [width, cell] : std::views::zip(widths, row)) text += std::format("{:<{}}", cell, width + 2);
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace eit
