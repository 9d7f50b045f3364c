#include "recon/estimators/spheroids/spheroid_estimator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "recon/math/median.h"
#include "recon/preprocess/geometry_fit.h"
#include "recon/preprocess/reference.h"

namespace eit {

SpheroidEstimator::SpheroidEstimator(const Sensor& sensor, const MeasurementTable& table, const WellModel& model,
                                     std::vector<double> frequencies_hz)
    : sensor_(sensor), table_(table), model_(model), frequencies_hz_(std::move(frequencies_hz)) {}

ObjectFit::Model SpheroidEstimator::get_fit_model(const FieldTable& fields) const {
  return {sensor_, table_, fields, *noise_, *spectrum_};
}

/// An object changes a measurement by the same fraction in the well as in the model.
Eigen::VectorXd SpheroidEstimator::compute_row_scales(const Eigen::VectorXd& level, WellGeometry geometry) const {
  const Eigen::VectorXd predicted = model_.compute_measurements(geometry);
  const Eigen::VectorXd weighted = noise_->get_subspace().get_weights().cwiseAbs2().cwiseProduct(predicted);
  const double scale = weighted.dot(level) / weighted.dot(predicted);
  return scale * compute_soft_ratio(level, scale * predicted,
                                    options_.row_scale_threshold * scale * median(predicted.cwiseAbs()));
}

void SpheroidEstimator::set_noise_model(const NoiseModel& noise_model) {
  noise_ = &noise_model;
  Eigen::ArrayXd usable_hz = Eigen::ArrayXd::Map(frequencies_hz_.data(), std::ssize(frequencies_hz_));
  usable_hz = (noise_model.get_channel_weights().head(usable_hz.size()).array() > 0).select(usable_hz, INFINITY);
  Eigen::Index lowest = 0;
  usable_hz.minCoeff(&lowest);
  spectrum_.emplace(frequencies_hz_, lowest, SpectrumPrior::Options{});
  // The scan only gives starting points, so the typical geometry serves.
  const WellGeometry typical = GeometryFitOptions{}.mean;
  search_.emplace(get_fit_model(model_.compute_fields(typical)),
                  compute_row_scales(model_.compute_measurements({}), typical), ObjectSearch::Options{});
  state_.averaged_count = 0;
  last_estimate_.reset();
}

double SpheroidEstimator::measure_innovation(const PreprocessedFrame& frame, double noise) const {
  if (state_.averaged_count == 0 || std::max(noise, state_.noise) > 2 * std::min(noise, state_.noise)) return INFINITY;
  // Two tests against the difference's own noise: of its energy, and of its component along the objects' signal.
  const Eigen::MatrixXcd difference = frame.change - join_parts(state_.average);
  const Eigen::MatrixXd innovation = noise_->weigh(difference) / noise_->estimate_noise(difference);
  const Eigen::MatrixXd signal = noise_->weigh(join_parts(state_.signal));
  const auto dof = static_cast<double>(noise_->get_dof());
  return std::max(innovation.norm() / std::sqrt(dof + options_.change_sds * 2 * std::sqrt(dof)),
                  std::abs(innovation.cwiseProduct(signal).sum()) / (options_.change_sds * signal.norm() + 1e-300));
}

SpheroidEstimator::State SpheroidEstimator::add_to_average(const PreprocessedFrame& frame) const {
  State next = state_;
  next.acquired_ns = frame.acquired_ns;
  next.noise = noise_->estimate_noise(frame.change);
  const double innovation = measure_innovation(frame, next.noise);
  next.needs_fit = state_.needs_fit || innovation > options_.refit_innovation;
  const double interval_s = 1e-9 * static_cast<double>(frame.acquired_ns - state_.acquired_ns);
  const double max_count =
      std::clamp(options_.averaging_time_s / std::max(interval_s, 1e-9), 1.0, 1.0 * options_.max_averaged_count);
  next.averaged_count = innovation > 1 ? 1 : std::min(state_.averaged_count + 1, static_cast<int>(max_count));
  const Eigen::MatrixXd channels = split_parts(frame.change);
  next.average =
      next.averaged_count == 1 ? channels : state_.average + (channels - state_.average) / next.averaged_count;
  return next;
}

/// Starts from the tracks. If the scene has changed in more than they predict, a search from scratch competes.
ObjectSet SpheroidEstimator::find_objects(const ObjectFit& fit, bool has_changed) const {
  ObjectSet tracked{.objects = state_.tracks.predict_objects(), .rejected_decrease = state_.rejected_decrease};
  if (tracked.objects.empty()) return search_->search(fit, state_.rejected_decrease);
  const std::vector<FittedObject> predicted = tracked.objects;
  search_->refine(fit, tracked);
  const bool is_unexpected = std::ranges::any_of(tracked.objects, [&](const FittedObject& object) {
    if (object.track_index < 0) return true;
    return has_changed && object.kind == ObjectKind::kIrregular && predicted[object.track_index].kind != object.kind;
  });
  if (!is_unexpected) return tracked;
  const ObjectSet fresh = search_->search(fit, 0);
  const double margin = ObjectSearch::Options{}.min_cost_decrease / 2;
  return search_->compute_penalized_cost(fresh) + margin < search_->compute_penalized_cost(tracked) ? fresh : tracked;
}

std::optional<SpheroidEstimate> SpheroidEstimator::defer_fit(const PreprocessedFrame& frame) {
  const double interval_s = 1e-9 * static_cast<double>(frame.acquired_ns - last_fit_ns_);
  if (!last_estimate_ || interval_s <= 0 || interval_s >= options_.max_fit_interval_s) return std::nullopt;
  State next = add_to_average(frame);
  if (interval_s >= options_.min_fit_interval_s && next.needs_fit) return std::nullopt;
  state_ = std::move(next);
  return last_estimate_;
}

SpheroidEstimate SpheroidEstimator::estimate(const PreprocessedFrame& frame) {
  previous_state_ = std::exchange(state_, add_to_average(frame));
  state_.needs_fit = false;
  const bool has_changed = state_.averaged_count == 1;
  const auto quantize = [&](double value) {
    return std::round(value / options_.geometry_step) * options_.geometry_step;
  };
  const WellGeometry geometry{quantize(frame.geometry.log_depth), quantize(frame.geometry.meniscus)};
  if (!fields_ || geometry != fields_geometry_) fields_ = model_.compute_fields(fields_geometry_ = geometry);

  const Eigen::MatrixXcd change = join_parts(state_.average);
  const Eigen::VectorXd weights = noise_->get_channel_weights().head(change.cols());
  const Eigen::VectorXd level = frame.reference * weights / weights.sum();
  const ObjectFit fit(get_fit_model(*fields_), compute_row_scales(level, geometry), change, {});
  const ObjectSet set = find_objects(fit, has_changed);
  state_.rejected_decrease = options_.rejection_decay * set.rejected_decrease;

  // The noise that the frame sets have beyond what is plausible counts as misfit.
  const auto dof = static_cast<double>(noise_->get_dof());
  const double noise_excess = std::max(1.0, fit.get_noise() / frame.noise_limit.cwiseProduct(weights).maxCoeff());
  const double misfit = set.chi_square * noise_excess * noise_excess / (dof + fit.compute_model_variance(set));
  const double excess = std::sqrt(std::max(1.0, misfit));
  // What the ellipsoid leaves of an irregular object would pass for drift, and the image would not show it.
  const bool has_irregular = std::ranges::contains(set.objects, ObjectKind::kIrregular, &FittedObject::kind);
  SpheroidEstimate result{.drift_scale = has_irregular ? options_.irregular_drift_scale : set.drift_scale,
                          .misfit = misfit};
  Eigen::MatrixXd explained = Eigen::MatrixXd::Zero(state_.average.rows(), state_.average.cols());
  state_.signal = explained;
  for (const FittedObject& object : set.objects) {
    if (std::isfinite(object.z_score)) state_.signal += object.signature * object.moment_mm3.transpose();
  }
  for (const TrackedObject& tracked :
       state_.tracks.update(set.objects, sensor_, *spectrum_, frame.geometry.log_depth)) {
    const FittedObject& object = *tracked.object;
    result.spheroids.push_back(measure_spheroid(tracked, *spectrum_, excess));
    if (tracked.kind == ObjectKind::kIrregular || !tracked.is_significant) continue;
    result.spheres.push_back(
        {object.ellipsoid.get_center_mm(), object.ellipsoid.radius_mm, result.spheroids.back().moment_mm3});
    explained += object.signature * object.moment_mm3.transpose();
  }
  result.explained = join_parts(explained);
  last_estimate_ = result;
  last_fit_ns_ = frame.acquired_ns;
  return result;
}

}  // namespace eit
