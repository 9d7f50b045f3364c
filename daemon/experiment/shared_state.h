#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/experiment/state.h"

namespace eit {

class WellExperiment;

/// What the Experiment, its wells and the StateSaver share. One mutex guards all of their state, so that a command
/// changes every well at once and is saved whole. Nobody waits for the disk while holding it.
struct SharedState {
  std::mutex mutex;
  SavedState saved;
  ElapsedClock clock;                  ///< Needs no lock.
  std::vector<WellExperiment*> wells;  ///< In the order of the settings. Constant once the stages run.
  bool is_open = false;
  bool has_unsaved_changes = false;
  std::string save_problem;
  std::uint64_t sample_count = 0;  ///< Counts the calls for a burst out of turn.
  int baseline_count = 0;          ///< In this run.
};

}  // namespace eit
