#pragma once

#include <optional>
#include <string_view>

namespace eit::web {

/// The contents of one of the page's files, which are built into the program.
std::optional<std::string_view> find_asset(std::string_view name);

}  // namespace eit::web
