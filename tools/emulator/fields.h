#pragma once

// For options such as lifted:5:10:20.

#include <ranges>
#include <string_view>
#include <vector>

namespace eit::emulator {

inline std::vector<std::string_view> split_fields(std::string_view text) {
  std::vector<std::string_view> fields;
  for (const auto field : std::views::split(text, ':')) fields.emplace_back(field.begin(), field.end());
  return fields;
}

}  // namespace eit::emulator
