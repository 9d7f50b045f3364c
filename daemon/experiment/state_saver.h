#pragma once

#include <cstdint>
#include <mutex>

#include "daemon/experiment/frame_counter.h"
#include "daemon/experiment/shared_state.h"
#include "daemon/experiment/store.h"

namespace eit {

/// Writes the experiment's state, and what its wells have pending. Any thread may call. A call waits for the disk, and
/// meanwhile holds up only other calls of this.
class StateSaver {
 public:
  /// An unchanged state is saved this often, for its clock.
  static constexpr double kPeriodS = 10;

  /// Both must outlive this.
  StateSaver(SharedState& shared, Store& store)
      : shared_(shared), store_(store), frame_counter_(store.get_state_directory()) {}

  /// Writes what has changed or was deleted; call it once a second. A failure shows in SharedState::save_problem, and
  /// is tried again.
  void save();

 private:
  void detect_lost_files();
  void write_changes();

  SharedState& shared_;
  Store& store_;
  FrameCounter frame_counter_;
  std::mutex mutex_;  ///< Taken before the shared one.
  std::uint64_t saved_frame_ = 0;
};

}  // namespace eit
