#pragma once

#include <optional>

namespace eit::emulator {

/// Maps wall-clock time to the hours of a DoseStudy, for all wells of a plate, and logs its events. Times are Unix
/// times in seconds, so they hold across a reconnection, and for several emulators.
class StudyClock {
 public:
  /// Without `seeding_time_s`, the first call of `advance` sets it.
  StudyClock(double duration_s, std::optional<double> seeding_time_s)
      : duration_s_(duration_s), seeding_time_s_(seeding_time_s) {}

  [[nodiscard]] bool has_seeding_time() const { return seeding_time_s_.has_value(); }

  /// The hours since seeding, which stop at the end of the study. Empty before seeding.
  std::optional<double> advance(double now_s);

 private:
  double duration_s_;
  std::optional<double> seeding_time_s_;
  std::optional<double> last_hours_;
};

}  // namespace eit::emulator
