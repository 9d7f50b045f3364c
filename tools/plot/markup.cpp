#include "tools/plot/markup.h"

#include <algorithm>
#include <array>
#include <format>

namespace eit {
namespace {

/// The length of the character that `text` starts with; 0 if that is not UTF-8, or XML forbids it.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  unsigned code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3F);
  }
  constexpr std::array<unsigned, 3> kLeast{0x80, 0x800, 0x10000};
  const bool forbidden = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
  return code < kLeast[length - 2] || forbidden ? 0 : length;
}

}  // namespace

std::string escape_markup(std::string_view text, std::size_t limit) {
  std::string result;
  for (; !text.empty() && limit > 0; --limit) {
    const std::size_t length = character_length(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (length == 0) {
      result += "\uFFFD";
    } else if (first < ' ' && first != '\n') {
      result += ' ';
    } else if (first == '<' || first == '>' || first == '&' || first == '"' || first == '\'') {
      result += std::format("&#{};", first);
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text.empty() ? result : result + "\u2026";
}

}  // namespace eit
