#pragma once

#include <optional>
#include <utility>

namespace eit {

/// Finds gaps between frame sets, whatever their cause: the instrument, the link, or a suspended daemon. It reads no
/// clock of its own.
class OutageDetector {
 public:
  /// No frame set is expected now, so the time until the next one is not an outage.
  void reset() { previous_arrival_s_.reset(); }

  /// Returns the length of the outage that this arrival ends, if there was one.
  std::optional<double> add_arrival(double now_s, double period_s) {
    const double gap_s = now_s - std::exchange(previous_arrival_s_, now_s).value_or(now_s);
    return gap_s > kPeriodFactor * period_s + kJitterS ? std::optional(gap_s) : std::nullopt;
  }

 private:
  static constexpr double kPeriodFactor = 1.5;  ///< Halfway to a missed frame set.
  static constexpr double kJitterS = 0.5;       ///< Of the link and the scheduler.

  std::optional<double> previous_arrival_s_;
};

}  // namespace eit
