#pragma once

#include <filesystem>

#include "protocol/recording/contents.h"

namespace eit {

/// Adds events, and regions beside them, to a finished experiment's directory, in a new file. Does nothing if that
/// holds no recording. Waits for the disk, and throws InputError.
void record_late_batch(const std::filesystem::path& directory, Batch batch);

}  // namespace eit
