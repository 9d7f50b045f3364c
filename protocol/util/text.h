#pragma once

// Small pieces of text, none of which depends on the locale.

#include <charconv>
#include <format>
#include <functional>
#include <string>
#include <string_view>

namespace eit {

/// Only ASCII letters change.
inline std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

/// False unless all of the text is such a number.
template <class Number>
bool parse_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

inline std::string in_quotes(std::string_view text) { return std::format("\"{}\"", text); }

/// What `show` gives for each item, such as "1, 2, 3"; empty if there are none.
template <class Items, class Show = std::identity>
std::string comma_list(const Items& items, Show show = {}) {
  std::string list;
  for (const auto& item : items) list += std::format("{}{}", list.empty() ? "" : ", ", std::invoke(show, item));
  return list;
}

}  // namespace eit
