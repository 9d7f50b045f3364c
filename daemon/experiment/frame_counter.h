#pragma once

#include <cstdint>
#include <filesystem>

namespace eit {

/// Persists an upper bound of the frame numbers issued, in STATE_DIR/frame-counter. The file is overwritten in place,
/// which needs no free space, and it does not go back when an older state.json is restored.
class FrameCounter {
 public:
  /// While the daemon runs, the stored bound is this far ahead.
  static constexpr std::uint64_t kReservedFrames = 512;

  explicit FrameCounter(std::filesystem::path state_directory) : state_directory_(std::move(state_directory)) {}

  /// The highest of `lower_bound`, the stored bound, and the bound that the recordings imply.
  [[nodiscard]] std::uint64_t find_next_frame(std::uint64_t lower_bound) const;

  /// Throws std::system_error.
  void write_bound(std::uint64_t next_frame) const;

 private:
  std::filesystem::path state_directory_;
};

}  // namespace eit
