#pragma once

#include <cstddef>
#include <format>
#include <string>
#include <string_view>

namespace eit {

/// Such as "1 frame set" or "2 frame sets".
inline std::string format_count(std::size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace eit
