#pragma once

// Pieces that the readers of text formats share. Nothing here depends on the locale.

#include <charconv>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/util/text.h"

namespace eit {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// In lower case, with its dot.
inline std::string extension_of(const std::filesystem::path& file) { return lower_case(file.extension().string()); }

/// The start of `text` in quotes, safe to print.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t kLength = 30;
  std::string shown(text.substr(0, kLength));
  for (char& c : shown) c = c >= ' ' && c <= '~' ? c : (c == '\t' ? ' ' : '?');
  return '"' + shown + (text.size() > kLength ? "...\"" : "\"");
}

/// Takes a number off the front of `text`, if one is there.
inline std::optional<double> take_number(std::string_view& text) {
  double value = 0;
  const char* begin = text.data() + (text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  const auto [end, error] = std::from_chars(begin, text.data() + text.size(), value);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

/// Hands out the lines of a text, whether they end in LF, CR LF or CR.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text), end_(text.contains('\n') ? '\n' : '\r') {}

  std::optional<std::string_view> next() {
    if (rest_.empty()) return std::nullopt;
    std::string_view line = rest_.substr(0, rest_.find(end_));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    while (line.ends_with('\r')) line.remove_suffix(1);
    ++number_;
    return line;
  }

  /// The next line that is not blank, trimmed.
  std::optional<std::string_view> next_filled() {
    while (const auto line = next()) {
      if (!trim(*line).empty()) return trim(*line);
    }
    return std::nullopt;
  }

  /// Of the line last handed out, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }

 private:
  std::string_view rest_;
  char end_;
  std::size_t number_ = 0;
};

}  // namespace eit
