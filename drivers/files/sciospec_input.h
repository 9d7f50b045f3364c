#pragma once

#include <filesystem>
#include <memory>

#include "drivers/files/input.h"

namespace eit {

/// By its extension or, if it was renamed, by the time stamp in its header.
bool is_sciospec_frame(const std::filesystem::path& file);

/// Opens one Sciospec .eit file, or a folder of them in the order of their numbers. Frames are read when asked for.
std::unique_ptr<Input> open_sciospec(const std::filesystem::path& path);

}  // namespace eit
