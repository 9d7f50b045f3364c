#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "daemon/acquired.h"

namespace eit {

/// Retains the frame sets that arrive while the model is being built, which can be more than the ring holds: the first
/// ones of the latest epoch, from which a baseline is made, and the newest. One thread at a time may call.
struct BuildBacklog {
  /// Added to `imaging.baseline_frames`: replaces unusable frame sets, and holds every one of a time-lapse.
  static constexpr std::size_t kSpareFrames = 32;

  std::size_t capacity;            ///< Of `first`.
  std::vector<Acquired> first;     ///< Consecutive.
  std::optional<Acquired> newest;  ///< Set once `first` has overflowed.

  /// Returns the number of frame sets that it discarded.
  [[nodiscard]] std::size_t add(Acquired acquired) {
    std::size_t discarded_count = newest ? 1 : 0;
    newest.reset();
    if (!first.empty() && first.front().epoch != acquired.epoch) discarded_count += std::exchange(first, {}).size();
    if (first.size() < capacity) {
      first.push_back(std::move(acquired));
    } else {
      newest = std::move(acquired);
    }
    return discarded_count;
  }
};

}  // namespace eit
