#pragma once

#include <filesystem>
#include <vector>

namespace eit {

/// Repairs the recordings among these files and folders, and prints a line on each. If one cannot be repaired or
/// opened it goes on with the rest, and then throws InputError.
void repair_recordings(const std::vector<std::filesystem::path>& paths);

}  // namespace eit
