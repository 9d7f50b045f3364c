#pragma once

#include <string>
#include <string_view>

namespace eit {

/// Any bytes as text for an element or a quoted attribute of HTML or XML. What is not UTF-8 becomes U+FFFD, and a
/// control character other than a line break a space. After `limit` characters an ellipsis stands for the rest.
std::string escape_markup(std::string_view text, std::size_t limit = std::string::npos);

}  // namespace eit
