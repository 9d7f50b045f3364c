#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

namespace eit {

/// Converts an instrument's timestamps to the host's steady clock, so that frame sets that are read late keep their
/// spacing.
///
/// arrival = origin + unit time + delay, with delay >= 0. The origin is estimated as the minimum of
/// (arrival - unit time) over the last one to two windows, which follows the drift between the two clocks. Results
/// never decrease, and are never later than the arrival.
class UnitClock {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;
  using Duration = std::chrono::steady_clock::duration;

  /// Longer than it takes to read a backlog. A drift of 100 ppm amounts to 1 ms in it.
  static constexpr std::chrono::seconds kWindow{10};

  /// The first timestamp sets the origin.
  UnitClock() = default;

  /// For a clock that started from 0 at about `start`.
  explicit UnitClock(TimePoint start) : origin_(start), window_start_(start), window_minimum_(start) {}

  /// A `unit_time` that does not increase means that the unit's clock has restarted.
  TimePoint to_host_time(Duration unit_time, TimePoint arrival) {
    const TimePoint candidate = arrival - unit_time;
    const bool restarted = !origin_ || unit_time <= last_unit_time_;
    last_unit_time_ = unit_time;
    window_minimum_ = restarted ? candidate : std::min(window_minimum_, candidate);
    if (restarted || arrival - window_start_ >= kWindow) {
      origin_ = window_minimum_;
      window_start_ = arrival;
      window_minimum_ = candidate;
    }
    origin_ = std::min(*origin_, candidate);
    return *origin_ + unit_time;
  }

  /// The same for a 32-bit counter of milliseconds, which wraps after 49.7 days.
  TimePoint counter_to_host_time(std::uint32_t counter_ms, TimePoint arrival) {
    using std::chrono::milliseconds;
    const auto last_ms = std::chrono::duration_cast<milliseconds>(last_unit_time_);
    const auto step_ms = static_cast<std::int32_t>(counter_ms - static_cast<std::uint32_t>(last_ms.count()));
    return to_host_time(last_ms + milliseconds(step_ms), arrival);
  }

 private:
  std::optional<TimePoint> origin_;
  Duration last_unit_time_{};
  TimePoint window_start_;
  TimePoint window_minimum_;
};

}  // namespace eit
