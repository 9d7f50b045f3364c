#pragma once

#include <string_view>

namespace eit {

/// Such as "eitd 0.2.0 (commit 33d01d0a1b2c)". The commit is "unknown" outside a git checkout. cmake/WriteVersion.cmake
/// generates the definition.
std::string_view describe_software();

}  // namespace eit
