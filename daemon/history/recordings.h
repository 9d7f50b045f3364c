#pragma once

// The recordings as the source of a history. Unreadable files are skipped.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <stop_token>
#include <variant>
#include <vector>

#include "protocol/recording/contents.h"

namespace eit::history {

using Message = std::variant<wire::Trend, wire::Spheroids, wire::Event, StoredRegions>;

/// Enough of the recordings to tell whether a history is complete.
struct RecordingSample {
  /// The first trend of each file, and one near its end. A crash can cost a history its last seconds, which does not
  /// justify rebuilding days.
  std::vector<wire::Trend> trends;
  std::size_t trend_count = 0;  ///< In all the files.
  std::size_t event_count = 0;
};

RecordingSample sample_recordings(const std::filesystem::path& experiment_directory);

/// Passes all that was recorded to `consume`, some thousand messages at a time, in the order that the daemon made them.
void replay_recordings(const std::filesystem::path& experiment_directory,
                       const std::function<void(std::span<const Message>)>& consume, const std::stop_token& stop);

/// The same for one file. Throws InputError.
void replay_recording(const std::filesystem::path& file, const std::function<void(std::span<const Message>)>& consume,
                      const std::stop_token& stop);

}  // namespace eit::history
