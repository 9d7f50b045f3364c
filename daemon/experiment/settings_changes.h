#pragma once

#include <string>

namespace eit {

/// The keys of `sensor`, `source` and `imaging` that differ between two Settings::json, in words; empty if none does.
/// Those that only say how to reach the instrument are left out.
std::string settings_changes(const std::string& before, const std::string& after);

}  // namespace eit
