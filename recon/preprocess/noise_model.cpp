#include "recon/preprocess/noise_model.h"

#include <cmath>
#include <utility>

#include "recon/math/dense.h"
#include "recon/math/svd.h"
#include "recon/math/symmetric.h"

namespace eit {

NoiseModel::NoiseModel(DataSubspace subspace, const Eigen::MatrixXf& drift_factor, Eigen::VectorXd channel_weights,
                       const Eigen::MatrixXd& geometry_factor)
    : subspace_(std::move(subspace)),
      channel_weights_(std::move(channel_weights)),
      marginal_covariance_(Eigen::MatrixXd::Zero(subspace_.get_rank(), subspace_.get_rank())) {
  if (drift_factor.size() == 0) return;
  const Eigen::Index rank = subspace_.get_rank(), row_count = subspace_.get_weights().size();
  const Eigen::Index frequency_count = channel_weights_.size() / 2;
  Eigen::MatrixXd patterns(row_count, drift_factor.cols() + geometry_factor.cols());
  Eigen::MatrixXd factor(rank * channel_weights_.size(), patterns.cols());
  for (Eigen::Index channel = 0; channel < channel_weights_.size(); ++channel) {
    const bool is_real = channel < frequency_count;
    patterns << drift_factor.middleRows(channel * row_count, row_count).cast<double>(),
        (is_real ? 1.0 : 0.0) * geometry_factor;
    const Eigen::MatrixXd block = subspace_.project(patterns);
    if (is_real) marginal_covariance_ += multiply(block, block.transpose()) / frequency_count;
    factor.middleRows(channel * rank, rank) = channel_weights_[channel] * block;
  }
  const SingularVectors svd = compute_truncated_svd(factor, static_cast<int>(factor.cols()), 1e-7);
  drift_basis_ = svd.left;
  drift_variances_ = svd.values.array().square();
}

Eigen::MatrixXd NoiseModel::weigh(const Eigen::MatrixXcd& change) const {
  return subspace_.project(split_parts(change)) * channel_weights_.asDiagonal();
}

double NoiseModel::estimate_noise(const Eigen::MatrixXcd& change) const {
  const Eigen::VectorXd levels = subspace_.estimate_noise(split_parts(change)).cwiseProduct(channel_weights_);
  return levels.norm() / std::sqrt((channel_weights_.array() > 0).count());
}

Eigen::VectorXd NoiseModel::project_on_drift(const Eigen::MatrixXd& weighted) const {
  return multiply_transposed(drift_basis_, Eigen::VectorXd::Map(weighted.data(), weighted.size()));
}

Eigen::MatrixXd NoiseModel::project_on_drift(const Eigen::MatrixXd& patterns, const Eigen::VectorXd& spectrum) const {
  const Eigen::Index rank = subspace_.get_rank();
  Eigen::MatrixXd combined = Eigen::MatrixXd::Zero(rank, drift_basis_.cols());
  for (Eigen::Index direction = 0; direction < combined.cols(); ++direction)
    add_product(Eigen::MatrixXd::Map(&drift_basis_(0, direction), rank, spectrum.size()), spectrum,
                combined.col(direction));
  return multiply_transposed(combined, patterns);
}

Eigen::MatrixXd NoiseModel::project_channels_on_drift(const Eigen::VectorXd& pattern) const {
  const auto blocks = Eigen::MatrixXd::Map(drift_basis_.data(), pattern.size(), drift_basis_.size() / pattern.size());
  return multiply_transposed(blocks, pattern).reshaped(channel_weights_.size(), drift_basis_.cols()).transpose() *
         channel_weights_.asDiagonal();
}

Eigen::MatrixXd NoiseModel::expand_drift(const Eigen::VectorXd& coefficients) const {
  return multiply(drift_basis_, coefficients).reshaped(subspace_.get_rank(), channel_weights_.size());
}

Eigen::VectorXd NoiseModel::compute_drift_fractions(double drift_to_noise) const {
  const Eigen::ArrayXd ratios = drift_variances_ * drift_to_noise * drift_to_noise;
  return ratios / (1 + ratios);
}

double NoiseModel::compute_log_determinant(double drift_to_noise) const {
  return (drift_variances_.array() * drift_to_noise * drift_to_noise).log1p().sum();
}

Eigen::MatrixXd NoiseModel::compute_marginal_whitening(double drift_to_noise,
                                                       const Eigen::MatrixXd& model_error_factor) const {
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(subspace_.get_rank(), subspace_.get_rank());
  const Eigen::MatrixXd covariance = identity + drift_to_noise * drift_to_noise * marginal_covariance_ +
                                     multiply(model_error_factor, model_error_factor.transpose());
  return compute_whitening(covariance);
}

}  // namespace eit
