#pragma once

#include <algorithm>
#include <chrono>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace eit {

/// Measures an instrument's frame rate from the times of its frame sets.
class FrameRateMeter {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  /// The interval up to the next frame set is not a frame period: call it at each start, and for a damaged frame set.
  void skip_interval() { last_time_.reset(); }

  /// Returns frame sets per second whenever a block of intervals is complete.
  std::optional<double> add(TimePoint time) {
    const std::optional<TimePoint> previous = std::exchange(last_time_, time);
    if (!previous || time <= *previous) return std::nullopt;
    intervals_s_.push_back(std::chrono::duration<double>(time - *previous).count());
    total_s_ += intervals_s_.back();
    if (intervals_s_.size() < kMinIntervalCount || total_s_ < kMinBlockSeconds) return std::nullopt;

    std::vector<double> block = std::exchange(intervals_s_, {});
    total_s_ = 0;
    std::ranges::sort(block);
    // The mean resolves a period between two ticks of the unit's clock. Holdups and lost frames are left out of it.
    const double limit_s = 1.5 * block[block.size() / 2];
    std::erase_if(block, [&](double interval_s) { return interval_s > limit_s; });
    return static_cast<double>(block.size()) / std::reduce(block.begin(), block.end());
  }

 private:
  static constexpr std::size_t kMinIntervalCount = 3;
  static constexpr double kMinBlockSeconds = 1;

  std::optional<TimePoint> last_time_;
  std::vector<double> intervals_s_;
  double total_s_ = 0;
};

}  // namespace eit
