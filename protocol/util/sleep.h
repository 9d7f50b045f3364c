#pragma once

#include <chrono>
#include <mutex>
#include <stop_token>

#include "protocol/util/monotonic_condition_variable.h"

namespace eit {

/// Returns at `time`, or with false as soon as `stop` is requested.
inline bool sleep_until(std::chrono::steady_clock::time_point time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  MonotonicConditionVariable().wait_until(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace eit
