#pragma once

#include <functional>
#include <stop_token>

#include "daemon/acquired.h"
#include "daemon/ring.h"
#include "daemon/well_session.h"

namespace eit {

/// Averages each burst, passes the mean to its well's data path, and then to `add_frame_set`.
class BurstStage {
 public:
  BurstStage(WellSessions& wells, std::function<void(std::size_t, Acquired)> add_frame_set);

  /// Never waits. Any thread may call.
  void submit(std::size_t well_index, AcquiredBurst burst);

  /// Until `stop`, and then until no burst is left.
  void run(const std::stop_token& stop);

 private:
  WellSessions& wells_;
  std::function<void(std::size_t, Acquired)> add_frame_set_;
  Ring<std::pair<std::size_t, AcquiredBurst>> bursts_;
};

}  // namespace eit
