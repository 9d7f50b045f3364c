#pragma once

#include <cstddef>
#include <deque>

#include "config/settings.h"
#include "daemon/experiment/data_path.h"
#include "daemon/experiment/state_saver.h"
#include "daemon/monitor.h"
#include "daemon/outlet.h"
#include "daemon/status_verdict.h"

namespace eit {

/// All that the daemon's stages share about one well. It outlives them.
struct WellSession {
  /// `well_settings` are those of this well alone, and have a source. The references must outlive this.
  WellSession(Settings well_settings, std::size_t well_index, std::size_t well_count, SharedState& shared,
              const Store& store, Publisher& publisher)
      : settings(std::move(well_settings)),
        index(well_index),
        recorder(settings, {.well_count = well_count, .repairs_files = well_index == 0}),
        outlet(settings.well, publisher, recorder, history, shared.clock),
        experiment(settings, shared, store, outlet, recorder, history),
        data_path(shared, experiment, outlet) {}

  [[nodiscard]] ImageSetup get_image_setup() const {
    return {settings, monitor.frequencies_hz(), monitor.measures_spheroids()};
  }

  const Settings settings;
  const std::size_t index;  ///< In the settings' `wells`.
  Monitor monitor{Clock::now()};
  Recorder recorder;
  History history;
  Outlet outlet;
  WellExperiment experiment;
  DataPath data_path;
  StatusVerdict verdict;
};

/// By index. A deque, since a session cannot move.
using WellSessions = std::deque<WellSession>;

}  // namespace eit
