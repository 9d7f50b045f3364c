#pragma once

#include <optional>

#include "daemon/time.h"

namespace eit {

/// Debounces ImageSet::reliable. An image set stands for the time since the previous one. The state turns unreliable
/// once unreliable image sets add up to kOnset, and recovers at the first reliable one kRecovery after the last of
/// them.
class ReliabilityDebouncer {
 public:
  static constexpr Seconds kOnset{0.5};
  static constexpr Seconds kRecovery{5};

  /// With `time_lapse`, a single unreliable image set suffices.
  explicit ReliabilityDebouncer(bool time_lapse) : onset_(time_lapse ? Seconds::zero() : kOnset) {}

  /// Returns true if the state changed.
  bool update(bool image_reliable, Clock::time_point arrived) {
    const bool was_reliable = reliable_;
    if (!image_reliable) {
      unreliable_duration_ += arrived - previous_.value_or(arrived);
      last_unreliable_ = arrived;
      if (unreliable_duration_ >= onset_) reliable_ = false;
    } else if (arrived - last_unreliable_ >= kRecovery) {
      unreliable_duration_ = {};
      reliable_ = true;
    }
    previous_ = arrived;
    return reliable_ != was_reliable;
  }

  [[nodiscard]] bool is_reliable() const { return reliable_; }

 private:
  Seconds onset_;
  bool reliable_ = true;
  Seconds unreliable_duration_{};
  Clock::time_point last_unreliable_;
  std::optional<Clock::time_point> previous_;
};

}  // namespace eit
