#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace eit {

/// Since the machine started, time suspended included. Nobody can set this clock.
double seconds_since_boot();

/// The machine's clocks at one moment.
struct ClockReading {
  std::string boot_id;
  double boot_s = 0;
  std::int64_t unix_ns = 0;

  static ClockReading now();
};

/// Only across a reboot does this rest on the wall clock, and then it is at least `least_s`.
double seconds_between(const ClockReading& earlier, const ClockReading& later, double least_s);

/// An experiment's elapsed time. Any thread may call.
class ElapsedClock {
 public:
  void set(double elapsed_s) { origin_s_ = seconds_since_boot() - elapsed_s; }
  [[nodiscard]] double now_s() const { return seconds_since_boot() - origin_s_; }

 private:
  std::atomic<double> origin_s_ = seconds_since_boot();
};

}  // namespace eit
