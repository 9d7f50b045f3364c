#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "protocol/util/monotonic_condition_variable.h"

namespace eit {

/// A bounded queue whose producer never waits: when it is full, the oldest item goes. Any thread may call.
template <class Item>
class Ring {
 public:
  struct Taken {
    Item item;
    std::size_t skipped;  ///< Older items that were discarded to reach it.
    std::size_t behind;   ///< Newer ones that were waiting.

    /// The `max_behind` that follows `previous`, for a taker that may always be `usual` behind. One that has kept up
    /// may work off a backlog of up to `hiccup`. That limit then falls by one with each item, down to the backlog.
    [[nodiscard]] std::size_t next_limit(std::size_t previous, std::size_t usual, std::size_t hiccup) const {
      if (skipped > 0) return usual;
      return std::max({usual, behind, behind == 0 ? hiccup : previous - 1});
    }
  };

  /// For `take`: always the oldest.
  static constexpr std::size_t kInOrder = -1;

  explicit Ring(std::size_t capacity) : capacity_(capacity) {}

  /// Returns the item that was dropped to make room, if any.
  [[nodiscard]] std::optional<Item> push(Item item) {
    std::unique_lock lock(mutex_);
    std::optional<Item> dropped;
    if (items_.size() == capacity_) {
      dropped = std::move(items_.front());
      items_.pop_front();
    }
    items_.push_back(std::move(item));
    lock.unlock();
    filled_.notify_one();
    return dropped;
  }

  /// Waits for an item. Takes the oldest if at most `max_behind` newer ones wait, and otherwise the newest.
  /// Returns nothing after `timeout`, or once `stop` is requested.
  std::optional<Taken> take(std::size_t max_behind, const std::stop_token& stop,
                            std::chrono::milliseconds timeout = std::chrono::seconds(1)) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_for(lock, stop, timeout, [&] { return !items_.empty(); }) || stop.stop_requested()) {
      return std::nullopt;
    }
    const std::size_t behind = items_.size() - 1;
    const std::size_t skipped = behind > max_behind ? behind : 0;
    items_.erase(items_.begin(), items_.begin() + skipped);
    Taken taken{std::move(items_.front()), skipped, behind - skipped};
    items_.pop_front();
    return taken;
  }

  [[nodiscard]] std::size_t size() const {
    const std::scoped_lock lock(mutex_);
    return items_.size();
  }

 private:
  std::size_t capacity_;
  mutable std::mutex mutex_;
  MonotonicConditionVariable filled_;
  std::deque<Item> items_;
};

}  // namespace eit
