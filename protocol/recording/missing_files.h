#pragma once

#include <filesystem>
#include <vector>

#include "protocol/recording/reader.h"

namespace eit {

/// An event of kind `missing-file` for each gap in the experiment that `reader` has opened from the directory `path`:
/// a file number that is skipped, or frame numbers that jump from one file to the next within one run of the daemon.
/// None if `path` is a single file. The loss of the newest file leaves no gap.
std::vector<wire::Event> find_missing_files(const std::filesystem::path& path, RecordingReader& reader);

}  // namespace eit
