#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "recon/forward/well_model.h"
#include "recon/preprocess/reference.h"

namespace eit {

/// The defaults are for a frame set by itself.
struct GeometryFitOptions {
  /// Of a weighted measurement. Errors that all electrodes share do not average out, so it is well above theirs.
  double model_error = 0.012;
  WellGeometry mean{.meniscus = 0.25};  ///< A contact angle of 76 degrees.
  double log_depth_sd = 0.2;
  double meniscus_sd = 0.25;
  double contact_sd = 1;  ///< In units of the model's contact patterns.
};

struct GeometryFit {
  WellGeometry geometry;
  double scale = 1;  ///< Inverse to the medium's conductivity.
};

/// Minimises |weights (values - scale (F(geometry) + P c))|^2 / model_error^2 + |c|^2 and the geometry's Gaussian
/// prior, by Gauss-Newton. P holds the model's contact patterns. The common phase of `values` is removed first.
GeometryFit fit_geometry(const WellModel& model, const Eigen::VectorXcd& values, const Eigen::VectorXd& weights,
                         const GeometryFitOptions& options);

/// Scale the fitted electrode offsets and tilt.
struct AsymmetryFactors {
  double offsets = 1;
  double tilt = 1;
  std::optional<double> cutoff_harmonic;  ///< Of a low-pass filter on the offsets, around the ring.
};

/// The geometry of a well at its baseline, and the fit of later frame sets relative to it. The baseline also gives the
/// electrodes' offsets and the tilt, whose effect on the measurements changes with the depth. All `values` are one
/// frequency of Reference::normalize(). Any thread may call.
class GeometryReference {
 public:
  /// `model` must outlive this. `uniform` and `rows` are as for Reference; `weights` is 0 outside `rows`.
  GeometryReference(const WellModel& model, const Eigen::VectorXcd& values, const Eigen::VectorXd& uniform,
                    Eigen::VectorXd weights, std::vector<int> rows, AsymmetryFactors factors = {});

  [[nodiscard]] const GeometryFit& get_baseline_fit() const { return fit_; }
  /// `common_gain` is PreprocessedFrame's, at the frequency of `values`.
  [[nodiscard]] GeometryFit fit_frame(const Eigen::VectorXcd& values, double common_gain) const;

  /// The PreprocessedFrame::change of the empty well at `geometry`.
  [[nodiscard]] Eigen::VectorXd compute_change(WellGeometry geometry) const;
  /// [measurement, parameter]: its derivatives by the logarithm of the depth, the meniscus, and the tilt along x and y.
  [[nodiscard]] Eigen::MatrixXd compute_jacobian(WellGeometry geometry) const;

 private:
  [[nodiscard]] Eigen::VectorXd predict_measurements(WellGeometry geometry) const;
  [[nodiscard]] Eigen::VectorXd compare_measurements(const Eigen::VectorXd& predicted) const;

  const WellModel& model_;
  Eigen::VectorXd weights_;
  std::vector<int> rows_;
  GeometryFit fit_;
  Eigen::VectorXd asymmetry_;  ///< The parameters of WellModel::compute_asymmetry_jacobian().
  Reference reference_;        ///< Of predict_measurements() at the baseline.
  Eigen::VectorXd fitted_;     ///< The symmetric model's measurements at `fit_`.
  /// Multiplying the baseline by the first and adding the second gives `fitted_`.
  Eigen::VectorXcd calibration_;
  Eigen::VectorXcd offset_;
};

}  // namespace eit
