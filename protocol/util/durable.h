#pragma once

// Writing that outlasts a power cut. Each function throws std::system_error, which names the path.

#include <filesystem>
#include <string_view>

namespace eit {

/// Puts a file's contents, or a folder's list of names, on the disk.
void sync_path(const std::filesystem::path& path);

/// Makes a folder and any parents that it lacks.
void create_folders_durably(const std::filesystem::path& folder);

/// Afterwards, and after a crash at any moment, the file holds either what it did or all of `bytes`.
void write_durably(const std::filesystem::path& file, std::string_view bytes);

}  // namespace eit
