#pragma once

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <mutex>
#include <stop_token>

namespace eit {

/// A condition variable whose timeouts follow CLOCK_MONOTONIC. Those of the standard ones follow the wall clock where
/// libstdc++ is built without pthread_cond_clockwait, so a backward step of the system clock extends them.
class MonotonicConditionVariable {
 public:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  MonotonicConditionVariable() {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&condition_, &attributes);
    pthread_condattr_destroy(&attributes);
  }
  MonotonicConditionVariable(const MonotonicConditionVariable&) = delete;
  MonotonicConditionVariable& operator=(const MonotonicConditionVariable&) = delete;
  ~MonotonicConditionVariable() { pthread_cond_destroy(&condition_); }

  void notify_one() {
    const std::scoped_lock lock(mutex_);
    pthread_cond_signal(&condition_);
  }

  void notify_all() {
    const std::scoped_lock lock(mutex_);
    pthread_cond_broadcast(&condition_);
  }

  /// Returns at `deadline`, on a notification, or spuriously.
  void wait_until(Lock& lock, Clock::time_point deadline) { wait_for_notification(lock, {}, deadline); }

  /// Waits until `predicate` is true, `stop` is requested or `deadline` passes. Returns the value of `predicate`.
  bool wait_until(Lock& lock, const std::stop_token& stop, Clock::time_point deadline, auto predicate) {
    const std::stop_callback callback(stop, [this] { notify_all(); });
    while (!predicate()) {
      if (!wait_for_notification(lock, stop, deadline)) return predicate();
    }
    return true;
  }

  bool wait_for(Lock& lock, const std::stop_token& stop, Clock::duration timeout, auto predicate) {
    return wait_until(lock, stop, Clock::now() + timeout, predicate);
  }

  bool wait_for(Lock& lock, Clock::duration timeout, auto predicate) { return wait_for(lock, {}, timeout, predicate); }

 private:
  /// Returns false if `deadline` has passed, or if `stop` was requested before the wait.
  bool wait_for_notification(Lock& lock, const std::stop_token& stop, Clock::time_point deadline) {
    const std::chrono::nanoseconds time = std::max(deadline, Clock::time_point{}).time_since_epoch();
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
    const timespec end{.tv_sec = seconds.count(), .tv_nsec = (time - seconds).count()};
    Lock internal_lock(mutex_);
    if (stop.stop_requested()) return false;
    lock.unlock();
    const int error = pthread_cond_timedwait(&condition_, mutex_.native_handle(), &end);
    internal_lock.unlock();
    lock.lock();
    return error == 0;
  }

  std::mutex mutex_;  ///< Separate from the caller's, so that a stop callback can notify while that one is held.
  pthread_cond_t condition_{};
};

}  // namespace eit
