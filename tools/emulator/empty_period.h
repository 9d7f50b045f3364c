#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace eit::emulator {

/// The frame sets for which the sensor is empty, so that the daemon can take its baseline.
struct EmptyPeriod {
  static constexpr double kMinSeconds = 3;

  int min_frame_count = 0;                         ///< At the start of each run, and for at least kMinSeconds.
  std::optional<std::uint64_t> total_frame_count;  ///< If set, it applies instead, counted over all runs.

  /// `run_frame` counts from the start of the run, and `total_frame` over all runs.
  [[nodiscard]] bool contains(std::uint64_t run_frame, std::uint64_t total_frame, double frame_rate) const {
    if (total_frame_count) return total_frame < *total_frame_count;
    return static_cast<double>(run_frame) < std::max<double>(min_frame_count, kMinSeconds * frame_rate);
  }
};

}  // namespace eit::emulator
