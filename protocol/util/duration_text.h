#pragma once

#include <algorithm>
#include <array>
#include <format>
#include <string>

#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {

/// Such as "40 s", "12 min", "3.5 h" or "2.1 days".
inline std::string duration_text(double seconds) {
  if (seconds < 120) return std::format("{:.0f} s", seconds);
  if (seconds < 2 * 3600) return std::format("{:.0f} min", seconds / 60);
  if (seconds < 48 * 3600) return std::format("{:.1f} h", seconds / 3600);
  return std::format("{:.1f} days", seconds / 86'400);
}

/// Seconds, from the likes of 90s, 10m, 1.5h, 1h30m and "2 days". Throws InputError.
inline double parse_duration(const std::string& text) {
  struct Unit {
    std::string_view name;  ///< Any beginning of it will do.
    double seconds;
  };
  constexpr std::array<Unit, 7> kUnits{
      {{"seconds", 1}, {"secs", 1}, {"minutes", 60}, {"mins", 60}, {"hours", 3600}, {"hrs", 3600}, {"days", 86'400}}};
  std::string plain = lower_case(text);
  std::erase(plain, ' ');
  double seconds = 0;
  std::string_view rest = plain;
  do {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789."));
    rest.remove_prefix(digits.size());
    const std::string_view word = rest.substr(0, rest.find_first_of("0123456789."));
    rest.remove_prefix(word.size());
    double number = 0;
    const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& each) { return each.name.starts_with(word); });
    if (!parse_number(digits, number) || word.empty() || unit == kUnits.end()) {
      throw InputError(std::format("\"{}\" is no duration. Write it with its unit, like 90s, 10m or 1h30m.", text));
    }
    seconds += number * unit->seconds;
  } while (!rest.empty());
  return seconds;
}

}  // namespace eit
