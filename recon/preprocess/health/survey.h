#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"
#include "protocol/types/sensor.h"

namespace eit {

/// The state of a sensor at rest, for a person to read. Its figures are for the frequency that fits the model best.
struct Survey {
  struct Electrode {
    double ohms = 0;         ///< From the electrode to the bulk of the medium: its contact, and the liquid next to it.
    double snr_db = 0;       ///< Of the median measurement, with this electrode's noise.
    double reciprocity = 0;  ///< See Findings.
    double driven_v = 0;     ///< The size of its largest reading under its own drives.
    bool poor_contact = false;
  };

  std::vector<Electrode> electrodes;
  Faults faults;
  std::string unusable;
  std::vector<double> misfit;  ///< By frequency; empty without any signal.
  int best_frequency = 0;
  double peak_v = 0;  ///< The largest reading of a good electrode that is not driven, at any frequency.
  std::optional<std::vector<int>> better_channel_map;
  bool single_ended = true;  ///< If not, `ohms`, `driven_v` and `peak_v` cannot be told, and are 0.
  FrameSet mean;
};

/// From two or more frame sets.
Survey survey(const Sensor& sensor, const Layout& layout, double current_a, std::span<const FrameSet> frames);

}  // namespace eit
