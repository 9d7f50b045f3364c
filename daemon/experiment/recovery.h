#pragma once

// Reads from the recordings what the state files have lost. Unreadable files are skipped, and nothing throws.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "daemon/experiment/state.h"
#include "protocol/recording/contents.h"

namespace eit {

struct RecordedBaseline {
  SavedBaseline saved;
  Description description;  ///< Of the file that holds it.
  std::filesystem::path file;
};

/// From the first file in or under `directory` that holds the baseline `id`, or without an id any baseline.
std::optional<RecordedBaseline> find_recorded_baseline(const std::filesystem::path& directory,
                                                       const std::optional<std::string>& id);

/// The highest frame number in the latest file of each experiment under `recordings_directory`.
std::optional<std::uint64_t> find_last_recorded_frame(const std::filesystem::path& recordings_directory);

}  // namespace eit
