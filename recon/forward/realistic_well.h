#pragma once

#include <cstddef>

#include "protocol/types/sensor.h"
#include "recon/forward/scene.h"

namespace eit {

/// One random instance of a sensor and its instrument, and its drift over time. Geometric options apply to wells.
class RealisticWell {
 public:
  /// The defaults are typical of a 15 mm well in an incubator. `_sd` is a standard deviation.
  struct Options {
    double depth_sd = 0.04;  ///< Relative to Sensor::height_mm.
    double min_contact_angle_deg = 66;
    double max_contact_angle_deg = 80;
    double capillary_length_mm = 2.7;
    double tilt_sd_rad = 0.008;
    double electrode_offset_sd_mm = 0.02;
    double polarization_mm = 0.12;  ///< See ElectrodeState.
    double polarization_sd = 0.2;   ///< Relative, between electrodes.
    double polarization_exponent = 0.85;
    double channel_gain_sd = 0.002;

    double evaporation_per_day = 0.03;  ///< Lowers the depth, and concentrates the medium.
    double temperature_swing = 0.006;   ///< The amplitude of the conductivity's oscillation.
    double settling_hours = 16;         ///< The time constant of the next three.
    double contact_angle_drop_deg = 4;
    double film_mm = 0.04;  ///< The final mean; each electrode's is from 0.4 to 1.6 times that.
    double polarization_drift_sd = 0.05;
    double channel_gain_sd_per_day = 0.0002;
    double frequency_gain_sd_per_day = 0.002;
  };

  RealisticWell(const Sensor& sensor, std::size_t frequency_count, int seed, const Options& options);

  /// The empty well, `hours` after it was filled. Set `inclusions`, and scale `medium` and `depth` for a medium change.
  [[nodiscard]] Scene get_scene(double hours) const;

 private:
  struct ElectrodeDrift {
    double film_mm;
    double log_polarization;
    std::complex<double> gain_per_day;
  };

  Options options_;
  Scene initial_;
  double contact_angle_deg_;
  double temperature_phase_rad_;
  std::vector<ElectrodeDrift> electrode_drifts_;
  std::vector<std::complex<double>> frequency_gains_per_day_;
  bool is_well_;
};

}  // namespace eit
