#pragma once

#include <Eigen/Core>
#include <functional>
#include <vector>

#include "recon/forward/well_model.h"
#include "recon/preprocess/data_subspace.h"
#include "recon/preprocess/geometry_fit.h"

namespace eit {

/// The prior of the drift. Sizes of ranges that are not here are RealisticWell's, times `severity`.
struct DriftPrior {
  int well_count = 16;
  int states_per_well = 2;  ///< Besides the baseline.
  double severity = 1.5;
  double depth_sd = 0.1;  ///< Relative to the stated depth.
  double min_contact_angle_deg = 55;
  double max_contact_angle_deg = 90;
  double min_capillary_length_mm = 2.2;  ///< Proteins lower the surface tension; water has 2.7.
  double max_capillary_length_mm = 3;
  double min_polarization_mm = 0.04;
  double max_polarization_mm = 0.4;
  double max_hours = 72;
  /// What a medium change does, besides evaporation.
  double depth_change_sd = 0.08;
  double medium_change_sd = 0.08;
  double meniscus_change_sd = 0.06;
  double tilt_change_sd_rad = 0.003;
  /// How much of the fitted asymmetry is subtracted from the samples. The remainder stands for the model's error. The
  /// offsets' high harmonics do for unequal electrodes, which would appear as small objects. Their low ones would blur
  /// a central spheroid's position.
  AsymmetryFactors subtracted_asymmetry{.offsets = 0.8, .tilt = 0.8, .cutoff_harmonic = 4};
  int directions_per_electrode = 18;  ///< Besides the rotationally symmetric ones.
};

/// A factor L of the covariance L L^T of an empty well's PreprocessedFrame::change, by the approximation error method:
/// random wells are simulated at their baseline and later, each in all its rotations and reflections. It holds what
/// the fit of the geometry leaves, less its component along GeometryReference::compute_jacobian(), which depends on the
/// well. The rows are [part, frequency, measurement], the real parts first. `subspace` has every row of `table`.
/// `report_progress` gets a fraction while simulating, and may throw to cancel.
Eigen::MatrixXf build_drift_factor(const Sensor& sensor, const MeasurementTable& table,
                                   const std::vector<double>& frequencies_hz, const WellModel& well_model,
                                   const DataSubspace& subspace, const DriftPrior& prior,
                                   const std::function<void(double)>& report_progress);

}  // namespace eit
