#pragma once

#include <string>

namespace eit {

/// A check against this, unlike one of empty(), prints the text that it found.
inline const std::string kNothing;

}  // namespace eit
