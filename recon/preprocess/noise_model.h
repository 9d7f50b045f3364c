#pragma once

#include <Eigen/Core>

#include "recon/preprocess/data_subspace.h"

namespace eit {

/// The covariance of everything in a PreprocessedFrame that is not an object. In the coordinates of a DataSubspace, and
/// after each *channel* (one part of one frequency) has been multiplied by its weight,
///
///     Gamma = noise^2 I + drift_scale^2 U diag(variances) U^T.
///
/// The noise level and the drift scale are estimated from each frame set. U is empty in a disc. Estimators add the
/// error of their own model, which is proportional to their signal. Any thread may call.
class NoiseModel {
 public:
  /// `drift_factor` is from build_drift_factor(), or empty. `channel_weights` are inverse to each channel's relative
  /// noise level; 0 leaves one out. `geometry_factor`, [measurement, direction], holds further directions of drift,
  /// which are real and the same at every frequency; it is required with a `drift_factor`.
  NoiseModel(DataSubspace subspace, const Eigen::MatrixXf& drift_factor, Eigen::VectorXd channel_weights,
             const Eigen::MatrixXd& geometry_factor = {});

  [[nodiscard]] const DataSubspace& get_subspace() const { return subspace_; }
  [[nodiscard]] const Eigen::VectorXd& get_channel_weights() const { return channel_weights_; }
  [[nodiscard]] bool has_drift() const { return drift_variances_.size() > 0; }
  /// The number of values in weighted data.
  [[nodiscard]] Eigen::Index get_dof() const { return subspace_.get_rank() * (channel_weights_.array() > 0).count(); }

  /// [coordinate, channel], from [measurement, frequency].
  [[nodiscard]] Eigen::MatrixXd weigh(const Eigen::MatrixXcd& change) const;
  /// Of weigh(change).
  [[nodiscard]] double estimate_noise(const Eigen::MatrixXcd& change) const;

  /// U^T x, for weighted data x.
  [[nodiscard]] Eigen::VectorXd project_on_drift(const Eigen::MatrixXd& weighted) const;
  /// The same for the outer product of each column of `patterns`, [coordinate, pattern], with one weighted `spectrum`.
  [[nodiscard]] Eigen::MatrixXd project_on_drift(const Eigen::MatrixXd& patterns,
                                                 const Eigen::VectorXd& spectrum) const;
  /// The same for one `pattern` in each channel alone, with that channel's weight: [direction, channel].
  [[nodiscard]] Eigen::MatrixXd project_channels_on_drift(const Eigen::VectorXd& pattern) const;
  /// U c, as weighted data.
  [[nodiscard]] Eigen::MatrixXd expand_drift(const Eigen::VectorXd& coefficients) const;

  /// f in noise^2 Gamma^-1 = I - U diag(f) U^T: the fraction of each direction that is attributed to drift.
  [[nodiscard]] Eigen::VectorXd compute_drift_fractions(double drift_to_noise) const;
  /// log det(Gamma / noise^2)
  [[nodiscard]] double compute_log_determinant(double drift_to_noise) const;

  /// [coordinate, coordinate]: whitens one real channel by itself, to the noise level. `model_error_factor` is a factor
  /// of the covariance of the estimator's own error, [coordinate, pattern], in units of that level.
  [[nodiscard]] Eigen::MatrixXd compute_marginal_whitening(double drift_to_noise,
                                                           const Eigen::MatrixXd& model_error_factor) const;

 private:
  DataSubspace subspace_;
  Eigen::VectorXd channel_weights_;
  Eigen::MatrixXd drift_basis_;  ///< U: [channel and coordinate, direction]
  Eigen::VectorXd drift_variances_;
  Eigen::MatrixXd marginal_covariance_;
};

}  // namespace eit
