#pragma once

// What outlives the daemon.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "daemon/experiment/clock.h"
#include "daemon/experiment/phase.h"
#include "protocol/types/baseline.h"
#include "protocol/types/well_treatment.h"
#include "protocol/wire/wire.h"

namespace eit {

/// What all wells have in common.
struct PlateState {
  /// Its `folder` is a name under recordings/, so that the state directory can move. Empty before the first start.
  wire::Experiment experiment;
  Phase phase = Phase::kRunning;
  bool running = false;          ///< The daemon has not stopped in good order.
  std::uint64_t next_frame = 0;  ///< No frame set of any well has had this number, or a higher one.
  double elapsed_s = 0;
  ClockReading saved;
  double finished_s = 0;  ///< The elapsed time at `finish`.

  [[nodiscard]] bool is_finished() const { return phase == Phase::kFinished; }
};

struct WellState {
  std::string instrument;    ///< The serial number of the first one that the experiment used.
  std::string baseline;      ///< Its id; empty if there is none.
  bool baseline_due = true;  ///< The experiment has not begun to give images, so one is taken unasked.
  bool marked = false;       ///< Since the baseline.

  std::vector<Region> regions;
  std::vector<Region> settings_regions;  ///< As last seen, to tell what the user has edited since.
  std::vector<Region> objects;
  std::string settings;  ///< Settings::json, as last seen.

  WellTreatment treatment;
  WellTreatment settings_treatment;  ///< As last seen.
};

struct SavedState {
  PlateState plate;
  /// By name; an unnamed well's is empty. A well that is removed from the settings stays until the next experiment.
  std::map<std::string, WellState> wells;
};

struct SavedBaseline {
  std::string id;
  std::uint64_t first_frame = 0;
  double elapsed_s = 0;
  Baseline baseline;
  std::string firmware;  ///< As InstrumentState::firmware.
};

}  // namespace eit
