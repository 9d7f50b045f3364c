#pragma once

namespace eit {

/// What the user has asked of the experiment.
enum class Phase { kRunning, kPaused, kFinished };

/// The same for one well.
struct WellPhase {
  Phase phase = Phase::kRunning;
  bool is_baseline_pending = false;  ///< Even if the well's worker has yet to get its turn.
};

}  // namespace eit
