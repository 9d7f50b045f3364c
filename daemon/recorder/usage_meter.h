#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

namespace eit {

/// The rate at which recording fills the disk, over the last 10 to 20 minutes of measuring.
class UsageMeter {
 public:
  using Clock = std::chrono::steady_clock;

  /// Frame sets come `interval_s` apart. `expected` bytes per second stand in until there is a measured rate.
  explicit UsageMeter(double interval_s = 0, double expected = 0) : interval_s_(interval_s), expected_(expected) {}

  void add(Clock::time_point now, std::uint64_t bytes, bool frames) {
    total_ += bytes;
    if (!frames) return;
    const Mark mark{now, total_};
    if (idle(now)) older_ = newer_ = mark;
    if (seconds(newer_.time, now) > kWindowS) older_ = std::exchange(newer_, mark);
    last_ = mark;
  }

  /// Bytes per second; 0 if no frame sets come.
  [[nodiscard]] double rate(Clock::time_point now) const {
    if (idle(now)) return 0;
    // Files grow in steps, so a few commits say little.
    const double span_s = seconds(older_.time, last_.time);
    if (span_s < std::max(3.0, 10 * interval_s_) && expected_ > 0) return expected_;
    return span_s > 0 ? (last_.bytes - older_.bytes) / span_s : 0;
  }

 private:
  static constexpr double kWindowS = 600;

  struct Mark {
    Clock::time_point time = Clock::time_point::min();
    std::uint64_t bytes = 0;
  };

  static double seconds(Clock::time_point from, Clock::time_point to) {
    return std::chrono::duration<double>(to - from).count();
  }

  [[nodiscard]] bool idle(Clock::time_point now) const {
    return last_.time == Clock::time_point::min() || seconds(last_.time, now) > 5 + 2 * interval_s_;
  }

  double interval_s_ = 0;
  double expected_ = 0;
  std::uint64_t total_ = 0;
  Mark older_;
  Mark newer_;
  Mark last_;
};

}  // namespace eit
