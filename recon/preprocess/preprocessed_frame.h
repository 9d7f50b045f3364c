#pragma once

#include <Eigen/Core>
#include <cstdint>

#include "recon/forward/well_model.h"

namespace eit {

/// A frame set against its reference. Matrices are [measurement, frequency], in the units of the forward operator.
struct PreprocessedFrame {
  /// After the frame set has been divided by `common_gain`. If the medium is really 1 + d times what that implies, the
  /// objects alone account for change + d * (change + reference).
  Eigen::MatrixXcd change;
  Eigen::MatrixXd
      reference;  ///< Calibrated, and so close to the model's empty sensor. A well's is moved to `geometry`.
  Eigen::VectorXd common_gain;         ///< By frequency: the magnitude of the median ratio to the reference.
  Eigen::VectorXd medium;              ///< By frequency: the conductivity relative to the reference's.
  Eigen::VectorXd noise_limit;         ///< By frequency: the highest plausible noise level; see NoiseModel.
  Eigen::VectorXd reference_residual;  ///< The first frequency's reference less the model, before calibration.
  Eigen::VectorXd model_errors;        ///< By frequency: the median of that residual, over a typical measurement.
  double gain_step = 0;                ///< See ImageSet.
  std::int64_t acquired_ns = 0;

  // In a well.
  WellGeometry geometry;
  /// How much less an object shows in `change` than at the nominal depth.
  double attenuation = 1;
  /// The drift's standard deviation, in units of its prior, over the noise level.
  double drift_to_noise = 0;
  /// The part of `change` that spheroids explain and that the image estimator need not; may be empty.
  Eigen::MatrixXd explained;

  /// The real part of the change with the common gain left in.
  [[nodiscard]] Eigen::MatrixXd get_raw_change() const {
    return (change.real() + reference) * common_gain.asDiagonal() - reference;
  }
};

}  // namespace eit
