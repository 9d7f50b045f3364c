#pragma once

#include <format>
#include <string>

#include "config/section.h"

namespace eit {

inline std::string read_limited_text(const Section& request, std::string_view key, std::size_t limit_bytes) {
  std::string text = request.text(key);
  if (text.size() > limit_bytes) request.fail(key, std::format("is longer than {} bytes.", limit_bytes));
  if (text.contains('\0')) request.fail(key, "holds a null character.");
  return text;
}

inline std::string read_nonblank_text(const Section& request, std::string_view key, std::size_t limit_bytes) {
  std::string text = read_limited_text(request, key, limit_bytes);
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) request.fail(key, "is blank.");
  return text;
}

}  // namespace eit
