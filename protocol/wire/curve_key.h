#pragma once

#include <cstddef>
#include <string_view>

namespace eit {

inline constexpr std::size_t kKeyCharacters = 40;

/// Whether the text is 32 bytes in Z85, which is how ZeroMQ writes a CURVE key.
inline bool is_curve_key(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() != kKeyCharacters || text.find_first_not_of(kDigits) != std::string_view::npos) return false;
  for (; !text.empty(); text.remove_prefix(5)) {
    std::size_t word = 0;
    for (const char digit : text.substr(0, 5)) word = word * kDigits.size() + kDigits.find(digit);
    if (word >> 32 != 0) return false;
  }
  return true;
}

}  // namespace eit
