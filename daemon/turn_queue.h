#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "daemon/time.h"
#include "protocol/util/monotonic_condition_variable.h"

namespace eit {

/// Gives wells their turns on a pool of threads: first come, first served, and never one well on two threads. Any
/// thread may call.
class TurnQueue {
 public:
  explicit TurnQueue(std::size_t well_count) : states_(well_count, State::kIdle) {}

  /// The well gets one more turn, which begins after this call.
  void request_turn(std::size_t index) {
    const std::scoped_lock lock(mutex_);
    if (states_[index] == State::kRunning) states_[index] = State::kRunningAndRequested;
    if (states_[index] == State::kIdle) enqueue(index);
  }

  /// Waits for a well whose turn it is. Nothing at `deadline`, or once `stop` is requested.
  std::optional<std::size_t> begin_turn(Clock::time_point deadline, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_until(lock, stop, deadline, [&] { return !queue_.empty(); }) || stop.stop_requested()) {
      return std::nullopt;
    }
    const std::size_t index = queue_.front();
    queue_.pop_front();
    states_[index] = State::kRunning;
    return index;
  }

  void end_turn(std::size_t index, bool has_more_work) {
    const std::scoped_lock lock(mutex_);
    if (has_more_work || states_[index] == State::kRunningAndRequested) return enqueue(index);
    states_[index] = State::kIdle;
  }

 private:
  enum class State { kIdle, kQueued, kRunning, kRunningAndRequested };

  void enqueue(std::size_t index) {
    states_[index] = State::kQueued;
    queue_.push_back(index);
    filled_.notify_one();
  }

  std::mutex mutex_;
  MonotonicConditionVariable filled_;
  std::vector<State> states_;
  std::deque<std::size_t> queue_;
};

}  // namespace eit
