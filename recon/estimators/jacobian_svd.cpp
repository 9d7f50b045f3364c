#include "recon/estimators/jacobian_svd.h"

#include <algorithm>
#include <cmath>

#include "recon/estimators/background.h"
#include "recon/estimators/basis_products.h"
#include "recon/estimators/contrast.h"
#include "recon/math/dense.h"
#include "recon/math/median.h"
#include "recon/math/svd.h"
#include "recon/preprocess/wall_error.h"

namespace eit {
namespace {

constexpr double kMinSingularRatio = 1e-6;

Eigen::VectorXf compute_tikhonov_factors(const Eigen::VectorXf& values, float damping) {
  return values.array().square() / (values.array().square() + damping * damping);
}

}  // namespace

JacobianSvd::JacobianSvd(const ImageProblem& problem, const NoiseModel& noise_model, double drift_to_noise,
                         const Options& options)
    : options_(options),
      subspace_(noise_model.get_subspace()),
      is_well_(problem.sensor.shape == Sensor::Shape::kWell),
      reference_error_fraction_(problem.imaging.mode == Mode::kFrequencyDifference ? options.reference_error_fraction
                                                                                   : 0),
      drift_to_noise_(drift_to_noise),
      weights_(subspace_.get_weights()),
      measurement_count_(static_cast<float>((weights_.array() > 0).count())),
      redundancy_(std::max(1.0F, measurement_count_ / options.max_independent_count)) {
  const Eigen::MatrixXd cells = sum_over_cells(problem.model.sensitivity(), problem.grid(), options.cell_size);
  Eigen::MatrixXd wall_error(subspace_.get_rank(), 0);
  if (!is_well_) {
    wall_error = options_.wall_error_ratio *
                 build_wall_error_factor(problem.sensor, problem.table, problem.model, problem.grid(), subspace_);
  }
  const Eigen::MatrixXd whitening =
      multiply(noise_model.compute_marginal_whitening(drift_to_noise / options.well_noise_factor, wall_error),
               subspace_.get_projection());
  const int max_rank = options.count > 0 ? options.count - 1 : static_cast<int>(whitening.rows());
  const SingularVectors svd = compute_truncated_svd(multiply(whitening, cells), max_rank, kMinSingularRatio);
  rank_ = svd.values.size();
  const int mode_count = options.count > 0 ? options.count : pad_mode_count(rank_ + 1);

  const Eigen::VectorXd mean_weights = weights_.cwiseAbs2().cwiseProduct(problem.model.uniform());
  const Eigen::VectorXd cell_means = cells.transpose() * mean_weights;
  projection_ = Eigen::MatrixXd::Zero(weights_.size(), mode_count);
  projection_.leftCols(rank_) = multiply_transposed(whitening, svd.left * svd.values.cwiseInverse().asDiagonal());
  projection_.rightCols(1) = mean_weights / cell_means.norm();
  values_ = Eigen::VectorXf::Zero(mode_count);
  values_.head(rank_) = svd.values.cast<float>();
  basis_ = RowMatrix::Zero(mode_count, cells.cols());
  basis_.topRows(rank_) = svd.right.cast<float>();
  basis_.bottomRows(1) = cell_means.normalized().transpose().cast<float>();
  smooth_prior_.emplace(svd.values.asDiagonal() * svd.right, cell_means.normalized());

  resolution_ =
      (basis_.cwiseAbs2().transpose() * compute_tikhonov_factors(values_, options_.resolution_damping * values_[0]))
          .cwiseSqrt();
  resolution_ /= static_cast<float>(median(resolution_(Grid{problem.grid().size / options.cell_size}.inside_pixels())));
  background_weights_ = resolution_.cwiseMin(1) / resolution_.cwiseMin(1).sum();
}

bool JacobianSvd::is_valid_for(double drift_to_noise) const {
  return drift_to_noise <= 1.6 * drift_to_noise_ && drift_to_noise >= drift_to_noise_ / 3;
}

Eigen::MatrixXf JacobianSvd::project_measurements(const Eigen::MatrixXd& change) const {
  return multiply_transposed(projection_, change).cast<float>();
}

Eigen::MatrixXf JacobianSvd::project_cells(const Eigen::MatrixXf& cells) const {
  return project_on_basis(basis_, cells);
}

Eigen::MatrixXf JacobianSvd::expand_modes(const Eigen::MatrixXf& modes) const { return combine_basis(basis_, modes); }

Eigen::MatrixXf JacobianSvd::whiten(const Eigen::MatrixXf& modes) const {
  return values_.head(rank_).asDiagonal() * modes.topRows(rank_);
}

Eigen::MatrixXf JacobianSvd::compute_fingerprint() const {
  return project_cells(Eigen::ArrayXf::LinSpaced(basis_.cols(), 0, 30).square().sin().matrix());
}

Eigen::VectorXf JacobianSvd::fit_medium(const ModalData& data, Eigen::MatrixXf& cells,
                                        const Eigen::VectorXf& mean_error, float knee) const {
  constexpr float kMinOffset = -0.75F, kMaxOffset = 3;
  const int mean_mode = get_mean_mode();
  Eigen::VectorXf offsets(cells.cols());
  for (Eigen::Index f = 0; f < cells.cols(); ++f) {
    const auto compute_offset = [&] {
      const float mean = basis_.row(mean_mode).dot(cells.col(f)) + mean_error[f];
      return std::clamp((mean - data.change(mean_mode, f)) / data.level(mean_mode, f), kMinOffset, kMaxOffset);
    };
    cells.col(f).array() += estimate_background_shift(
        cells.col(f), background_weights_,
        {.knee = knee * data.amplitude[f],
         .sample_count = options_.background_samples_per_dof * data.dof[f] / std::sqrt(redundancy_),
         .log_medium = data.log_medium[f] + std::log1p(compute_offset())});
    offsets[f] = compute_offset();
  }
  return offsets;
}

Eigen::MatrixXf JacobianSvd::compute_tikhonov_image(const ModalData& data,
                                                    const Eigen::MatrixXf& filter_factors) const {
  Eigen::MatrixXf cells = expand_modes(filter_factors.cwiseProduct(data.objects));
  const auto mean_row = basis_.row(get_mean_mode());
  for (Eigen::Index f = 0; f < cells.cols(); ++f)
    cells.col(f).array() += (data.objects(get_mean_mode(), f) - mean_row.dot(cells.col(f))) / mean_row.sum();
  return cells;
}

Eigen::MatrixXf JacobianSvd::compute_filter_factors(const ModalData& data,
                                                    const Eigen::ArrayXf& error_variances) const {
  Eigen::MatrixXf factors(count(), error_variances.size());
  for (Eigen::Index f = 0; f < factors.cols(); ++f) {
    const float error = options_.filter_error_factor * std::sqrt(redundancy_ * error_variances[f]);
    const float damping = error / (options_.filter_prior_fraction * data.amplitude[f]);
    factors.col(f) = compute_tikhonov_factors(values_, std::hypot(damping, options_.min_damping * values_[0]));
  }
  return factors;
}

Eigen::MatrixXf JacobianSvd::choose_filter_factors(const ModalData& data, const Eigen::MatrixXf& objects) const {
  return compute_filter_factors(
      data, smooth_prior_->fit_variances(smooth_prior_->rotate(whiten(objects)), data.min_error).error);
}

/// One step of iteratively reweighted least squares for the medium's Cauchy prior.
void JacobianSvd::estimate_linear_image(ModalData& data) const {
  // The amplitude of noise alone, in units of the error over the largest singular value.
  constexpr float kMinAmplitude = 5;
  constexpr float kMinDamping = 0.0015F;
  const Eigen::ArrayXXf coordinates = smooth_prior_->rotate(whiten(data.objects));
  data.variances = smooth_prior_->fit_variances(coordinates, data.min_error);
  SmoothPrior::Variances variances = data.variances;
  variances.error = variances.error * std::pow(options_.linear_error_factor, 2.0F) +
                    variances.image * (smooth_prior_->get_max_eigenvalue() * kMinDamping * kMinDamping);
  data.dof = smooth_prior_->compute_dof(variances);

  const Eigen::ArrayXf change = data.change.row(get_mean_mode()), level = data.level.row(get_mean_mode());
  const Eigen::ArrayXf log_medium = data.log_medium.array() + data.medium_offset.array().log1p();
  const Eigen::ArrayXf medium_variance = (std::pow(BackgroundModel::kMediumScale, 2.0F) + log_medium.square()) / 2;
  data.image = smooth_prior_->compute_posterior_mean(
      coordinates, variances, change + level * (-data.log_medium.array()).expm1(), level.square() * medium_variance);
  const auto update_amplitude = [&] {
    for (Eigen::Index f = 0; f < data.image.cols(); ++f) {
      const float peak = (resolution_.array() > 0).select(data.image.col(f).array().abs(), 0).maxCoeff();
      data.amplitude[f] = std::max(std::min(peak, kMaxContrast), kMinAmplitude * data.min_error[f] / values_[0]);
    }
  };
  update_amplitude();
  data.medium_offset = fit_medium(data, data.image, Eigen::VectorXf::Zero(change.size()), options_.background_knee);
  update_amplitude();
  data.objects = data.change + data.level * data.medium_offset.asDiagonal();
}

ModalData JacobianSvd::analyze(const PreprocessedFrame& frame) const {
  constexpr int kPassCount = 2;
  const Eigen::MatrixXd level = frame.change.real() + frame.reference;
  Eigen::MatrixXd change = frame.change.real();
  const Eigen::VectorXf zero = Eigen::VectorXf::Zero(change.cols());
  if (frame.explained.size() > 0) change -= frame.explained;
  // One product, since reading the projection from memory is most of its cost.
  const Eigen::Index count = change.cols();
  Eigen::MatrixXd measurements(change.rows(), 2 * count + frame.explained.cols());
  measurements.leftCols(2 * count) << change, level;
  if (frame.explained.size() > 0) measurements.rightCols(count) = frame.explained;
  const Eigen::MatrixXf modes = project_measurements(measurements);
  Eigen::ArrayXf explained_error = zero;
  if (frame.explained.size() > 0)
    explained_error = options_.explained_error * whiten(modes.rightCols(count)).colwise().norm();
  ModalData data{.change = modes.leftCols(count),
                 .level = modes.middleCols(count, count),
                 // A well's common gain is mostly its depth, and says nothing about an image's constant.
                 .log_medium = is_well_ ? zero : Eigen::VectorXf(-frame.common_gain.array().log().cast<float>()),
                 .medium_offset = zero,
                 .amplitude = zero,
                 .reference_residual = frame.reference_residual};
  data.objects = data.change;
  data.noise = subspace_.estimate_noise(change).cast<float>();
  const Eigen::ArrayXf signal =
      (weights_.asDiagonal() * change).colwise().norm().cast<float>() / std::sqrt(measurement_count_);
  const Eigen::ArrayXf reference_error = reference_error_fraction_ * frame.model_errors.cast<float>().array() * signal;
  const float noise_factor = is_well_ ? options_.well_noise_factor : 1;
  data.min_error = (noise_factor * (data.noise.square() + explained_error.square()).sqrt()).max(reference_error);
  data.max_plausible_error = frame.noise_limit.cast<float>().array() + options_.plausible_error_fraction * signal;
  for (int pass = 0; pass < kPassCount; ++pass) estimate_linear_image(data);
  data.filter_factors = compute_filter_factors(data, data.variances.error);

  const Eigen::Index strong_count = rank_ / 4 + 1;
  const Eigen::ArrayXf strong_signal = whiten(data.objects).topRows(strong_count).colwise().norm();
  const float signal_to_noise =
      (strong_signal / data.min_error).maxCoeff() / std::sqrt(redundancy_ * static_cast<float>(strong_count));
  data.presence = std::max(0.0F, 1 - options_.min_signal_to_noise / signal_to_noise);
  return data;
}

float JacobianSvd::compute_noise_energy(const ModalData& data) const {
  const Eigen::ArrayXXf gains = data.filter_factors.topRows(rank_).array().colwise() / values_.head(rank_).array();
  return (gains.square().colwise().sum().transpose() * data.min_error.square()).sum();
}

float JacobianSvd::compute_damping(const Eigen::MatrixXf& error, const Eigen::MatrixXf& signal) const {
  const double typical = median(whiten(error).rowwise().norm());
  return static_cast<float>(typical * std::sqrt(rank_) / (values_[0] * signal.norm() + 1e-30));
}

Eigen::MatrixXf JacobianSvd::apply_damping(const Eigen::MatrixXf& filter_factors, float damping) const {
  return compute_tikhonov_factors(values_, damping * values_[0] + 1e-12F).asDiagonal() * filter_factors;
}

SolverSummary JacobianSvd::summarize(const ModalData& data, const Eigen::MatrixXf& prior_residual,
                                     const Eigen::MatrixXf& residual) const {
  const Eigen::ArrayXXf coordinates = smooth_prior_->rotate(whiten(prior_residual));
  SmoothPrior::Variances variances = smooth_prior_->fit_variances(coordinates, data.min_error);
  const Eigen::ArrayXf excess = (data.noise / data.max_plausible_error).max(1);
  variances.error = variances.error.min(data.max_plausible_error.max(data.min_error / excess).square());
  const int noise_dof = subspace_.get_noise_dof();
  const double chi_square = (coordinates.square() / smooth_prior_->compute_data_variances(variances)).sum() +
                            static_cast<double>(noise_dof) * excess.square().sum();
  const double whole = whiten(data.objects).norm();
  return {.residual = whole == 0 ? 0 : whiten(residual).norm() / whole,
          .misfit = chi_square / static_cast<double>((rank_ + noise_dof) * residual.cols())};
}

}  // namespace eit
