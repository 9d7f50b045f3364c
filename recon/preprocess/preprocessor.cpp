#include "recon/preprocess/preprocessor.h"

#include <cmath>
#include <limits>
#include <utility>

#include "recon/preprocess/drift_statistics.h"
#include "recon/preprocess/noise_shape.h"

namespace eit {

Preprocessor::Preprocessor(Setup setup, const Baseline& baseline, Eigen::Index sample_column)
    : setup_(std::move(setup)), baseline_frame_count_(std::max(1, baseline.frames)), gains_(setup_.inspector, {}) {
  const FourTerminal& four_terminal = setup_.inspector.four_terminal();
  const std::vector<int> rows = setup_.inspector.select_rows(setup_.baseline_exclusions);
  gains_.select_checks(setup_.baseline_exclusions);
  const FrameSet calibrated = gains_.calibrate_reference(zero_missing_values(baseline.mean));
  if (setup_.well == nullptr) {
    Eigen::VectorXd sample =
        Eigen::VectorXd::Constant(std::ssize(four_terminal.table()), std::numeric_limits<double>::quiet_NaN());
    sample(rows) = four_terminal.values(calibrated).col(sample_column)(rows).real();
    disc_.emplace(setup_.sensor, four_terminal.table(), Grid{setup_.imaging.grid},
                  std::span(sample.data(), sample.size()));
  }
  set_reference(four_terminal.values(calibrated), rows);
}

void Preprocessor::set_reference(const Eigen::MatrixXcd& values, const std::vector<int>& rows) {
  const std::vector<Eigen::Index> columns =
      setup_.reference_column ? std::vector(setup_.columns.size(), *setup_.reference_column) : setup_.columns;
  // A Spectra's residual is a gain of each measurement, which the ratio is there to cancel.
  const bool ignore_residual = setup_.well != nullptr || setup_.inspector.four_terminal().magnitudes();
  Reference::Options options = ignore_residual ? Reference::get_plain_ratio_options() : Reference::Options{};
  const bool is_differential = setup_.inspector.get_wired_table().front().minus != kGround;
  if (is_differential && !setup_.reference_column) options.residual_factor = 0;
  reference_.emplace(values(Eigen::placeholders::all, columns), get_forward_operator().uniform(), rows, options);
}

Eigen::VectorXd Preprocessor::estimate_reference_noise(const DataSubspace& subspace) const {
  return subspace.estimate_noise(reference_->get_normalized().real());
}

/// Returns NoiseModel's `geometry_factor`.
Eigen::MatrixXd Preprocessor::fit_reference_geometry(const DataSubspace& subspace) {
  const GeometryReference& geometry =
      geometry_reference_.emplace(setup_.well->model, reference_->get_normalized().col(geometry_column_),
                                  get_forward_operator().uniform(), subspace.get_weights(), rows_);
  const DriftPrior prior;
  return geometry.compute_jacobian(geometry.get_baseline_fit().geometry) *
         Eigen::Vector4d(prior.depth_change_sd, prior.meniscus_change_sd, prior.tilt_change_sd_rad,
                         prior.tilt_change_sd_rad)
             .asDiagonal();
}

/// In a disc the objects are strong, and their model's error is proportional whatever the instrument's is.
Eigen::SparseMatrix<double> Preprocessor::choose_whitening() const {
  const Eigen::VectorXd& uniform = get_forward_operator().uniform();
  const MeasurementTable& table = setup_.inspector.four_terminal().table();
  if (setup_.well == nullptr || !has_only_reading_noise(reference_->get_normalized(), rows_, table)) {
    return whiten_proportional_errors(uniform, rows_);
  }
  return whiten_reading_noise(uniform, rows_, table, setup_.inspector.get_wired_table().front().minus == kGround);
}

/// In a well, what calibration leaves of the channels' gains is as large as a spheroid's signal.
Eigen::MatrixXd Preprocessor::collect_free_patterns() const {
  if (setup_.well == nullptr || setup_.reference_column) return {};
  const std::vector<FrameSet> channels = gains_.split_reference();
  const Eigen::MatrixXd& layers = setup_.well->model.get_layer_patterns();
  const Eigen::Index gain_count = std::max<Eigen::Index>(0, std::ssize(channels) - 1);
  Eigen::MatrixXd patterns(layers.rows(), gain_count + (setup_.imaging.monolayer ? layers.cols() : 0));
  const auto get_pattern = [&](Eigen::Index channel) -> Eigen::VectorXd {
    return reference_->normalize(setup_.inspector.four_terminal().values(channels[channel]), geometry_column_).real();
  };
  for (Eigen::Index index = 0; index < gain_count; ++index)
    patterns.col(index) = get_pattern(index + 1) - get_pattern(0);
  if (setup_.imaging.monolayer) patterns.rightCols(layers.cols()) = layers;
  return patterns;
}

bool Preprocessor::select_measurements(const Exclusions& exclusions, const std::vector<bool>& trusted) {
  std::vector<int> rows = setup_.inspector.select_rows(exclusions);
  if (rows == rows_ && trusted == trusted_) return false;
  rows_ = std::move(rows);
  trusted_ = trusted;
  gains_.select_checks(exclusions);
  for (Eigen::Index f = 0; f < std::ssize(trusted_); ++f) geometry_column_ = trusted_[f] ? f : geometry_column_;
  DataSubspace subspace(get_forward_operator(), Grid{setup_.imaging.grid}, rows_, choose_whitening(),
                        collect_free_patterns(), {});
  reference_noise_ = estimate_reference_noise(subspace);

  // A noise-free reference says nothing about how the frequencies differ.
  constexpr double kMinReferenceNoise = 1e-5;
  const Eigen::ArrayXd levels = reference_noise_.cwiseMax(kMinReferenceNoise);
  const Eigen::Index count = levels.size(), all_count = setup_.reference_column ? count + 1 : count;
  Eigen::VectorXd channel_weights = Eigen::VectorXd::Zero(2 * all_count);
  for (Eigen::Index f = 0; f < count; ++f) {
    if (trusted_[f]) channel_weights[setup_.columns[f]] = levels.minCoeff() / levels[f];
  }
  if (!setup_.inspector.four_terminal().magnitudes()) channel_weights.tail(all_count) = channel_weights.head(all_count);
  if (setup_.well == nullptr) {
    noise_model_.emplace(std::move(subspace), Eigen::MatrixXf(), std::move(channel_weights));
  } else {
    const Eigen::MatrixXd geometry_factor = fit_reference_geometry(subspace);
    noise_model_.emplace(std::move(subspace), setup_.well->drift_factor, std::move(channel_weights), geometry_factor);
  }
  return true;
}

std::optional<PreprocessedFrame> Preprocessor::process(const FrameSet& frame, const Eigen::MatrixXcd& object_change) {
  const DataSubspace& subspace = noise_model_->get_subspace();
  double gain_step = 0;
  const FrameSet finite = zero_missing_values(frame);
  const Eigen::MatrixXcd all_values = setup_.inspector.four_terminal().values(
      setup_.reference_column ? gains_.calibrate_reference(finite) : gains_.calibrate(finite, gain_step));
  if (setup_.reference_column) {
    set_reference(all_values, rows_);
    reference_noise_ = estimate_reference_noise(subspace);
  }
  const Eigen::MatrixXcd values = all_values(Eigen::placeholders::all, setup_.columns);
  PreprocessedFrame result = reference_->compare(values, rows_);
  if (!result.change.allFinite()) return std::nullopt;
  result.gain_step = gain_step;
  result.acquired_ns = frame.acquired_ns;
  const double factor = options_.reference_noise_factor * std::sqrt(baseline_frame_count_);
  result.noise_limit = (factor * reference_noise_).cwiseMax(options_.plausible_noise);
  if (setup_.well == nullptr) return result;

  geometry_values_ = reference_->normalize(values, geometry_column_);
  geometry_change_.setZero(values.rows());
  fit_liquid(result, object_change);
  return result;
}

void Preprocessor::set_geometry_change(PreprocessedFrame& frame, const Eigen::VectorXd& change) {
  const Eigen::VectorXd step = change - geometry_change_;
  geometry_change_ = change;
  frame.change.real().colwise() -= step;
  frame.reference.colwise() += step;
}

void Preprocessor::fit_liquid(PreprocessedFrame& frame, const Eigen::MatrixXcd& object_change) {
  const double common_gain = frame.common_gain[geometry_column_];
  Eigen::VectorXcd values = geometry_values_;
  if (object_change.size() > 0) values -= common_gain * object_change.col(geometry_column_);
  const Eigen::VectorXd& weights = noise_model_->get_subspace().get_weights();
  const GeometryFit fit = setup_.reference_column ? fit_geometry(setup_.well->model, values, weights, {})
                                                  : geometry_reference_->fit_frame(values, common_gain);
  frame.geometry = fit.geometry;
  if (!setup_.reference_column) {
    frame.medium =
        frame.common_gain.cwiseInverse() * (common_gain * geometry_reference_->get_baseline_fit().scale / fit.scale);
    // The drift's statistics are Gaussian, and would not hold the curvature of a large change in depth.
    set_geometry_change(frame, geometry_reference_->compute_change(fit.geometry));
  }
  // Far from the drive, voltages are inverse to the depth, and an object's effect to its square.
  const Eigen::ArrayXd uniform = get_forward_operator().uniform();
  const Eigen::ArrayXd far_weights = weights.array().square().square() * uniform;
  frame.attenuation = (far_weights * uniform).sum() /
                      (far_weights * setup_.well->model.compute_measurements(fit.geometry).array()).sum();
}

}  // namespace eit
