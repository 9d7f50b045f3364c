#pragma once

#include <filesystem>
#include <memory>

#include "drivers/files/input.h"

namespace eit {

/// The raw frame sets of one of the daemon's recordings, or of an experiment's folder. They are read when asked for.
std::unique_ptr<Input> open_recording(const std::filesystem::path& path, bool repairs = true);

}  // namespace eit
