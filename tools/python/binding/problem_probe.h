#pragma once

#include <Eigen/Core>

#include "recon/estimators/image_estimator.h"

namespace eit::python {

/// What a pipeline gave its estimator for one frame set.
struct ProbedProblem {
  MeasurementTable table;
  RowMatrix jacobian;
  Eigen::MatrixXd projection;       ///< [mode, measurement]
  Eigen::MatrixXd drift_whitening;  ///< [mode, mode]; applies after `projection`.
  Eigen::MatrixXd change;           ///< [measurement, trusted frequency]
  Eigen::VectorXd noise_levels;
};

/// Gives blank images, and keeps its input for take_probed_problem().
extern const EstimatorDescriptor kProbeEstimator;

/// Of the last frame set that kProbeEstimator got on this thread.
ProbedProblem take_probed_problem();

}  // namespace eit::python
