#include "recon/imager.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "recon/estimators/compose_image.h"
#include "recon/estimators/contrast.h"
#include "recon/estimators/spheroids/draw_spheres.h"
#include "recon/failover_estimator.h"

namespace eit {
namespace {

/// The estimators are nonlinear in the conductivity, which an imaginary part is not. So that is imaged at this scale.
constexpr double kImaginaryScale = 1.0 / 32;

/// Raise it with any change to the layout or the meaning of a warm state.
constexpr int kWarmStateVersion = 4;

Eigen::MatrixXd get_part(const Eigen::MatrixXcd& values, Part part) {
  return part == Part::kReal ? Eigen::MatrixXd(values.real()) : Eigen::MatrixXd(values.imag());
}

}  // namespace

Imager::Imager(const EstimatorDescriptor& descriptor, const Preprocessor::Setup& setup,
               const std::vector<double>& frequencies_hz, const Baseline& baseline, Eigen::Index sample_column,
               std::string* device_failure)
    : descriptor_(descriptor),
      sensor_(setup.sensor),
      imaging_(setup.imaging),
      table_(setup.inspector.four_terminal().table()),
      device_failure_(device_failure),
      preprocessor_(setup, baseline, sample_column) {
  if (setup.well != nullptr && !setup.reference_column) {
    spheroid_estimator_.emplace(sensor_, table_, setup.well->model, frequencies_hz);
  }
}

void Imager::create_groups() {
  groups_.clear();
  for (const bool is_trusted : {true, false}) {
    Group group{is_trusted ? &descriptor_ : &kLinearEstimator};
    for (Eigen::Index column = 0; column < std::ssize(trusted_); ++column) {
      if (trusted_[column] == is_trusted) group.columns.push_back(column);
    }
    if (group.columns.empty()) continue;
    group.problem = std::make_unique<ImageProblem>(preprocessor_.get_forward_operator(), table_, sensor_, imaging_,
                                                   static_cast<int>(group.columns.size()));
    group.estimator = device_failure_ != nullptr
                          ? make_failover_estimator(*group.descriptor, *group.problem, *device_failure_)
                          : group.descriptor->make(*group.problem);
    groups_.push_back(std::move(group));
  }
}

void Imager::select_measurements(const Exclusions& exclusions, std::vector<bool> trusted) {
  if (std::count(trusted.begin(), trusted.end(), true) == 0) trusted.flip();
  if (!preprocessor_.select_measurements(exclusions, trusted)) return;
  if (std::exchange(trusted_, trusted) != trusted) create_groups();
  for (const Group& group : groups_) group.estimator->set_noise_model(preprocessor_.get_noise_model());
  if (spheroid_estimator_) spheroid_estimator_->set_noise_model(preprocessor_.get_noise_model());
}

std::string Imager::describe_state() const {
  std::string text = std::format("{} {} {} {} {} {} {} {} {}", kWarmStateVersion, descriptor_.name,
                                 std::to_underlying(imaging_.mode), std::to_underlying(imaging_.part), imaging_.grid,
                                 imaging_.seed, table_.size(), trusted_.size(), spheroid_estimator_.has_value());
  for (const Eigen::Index column : groups_.front().columns) text += std::format(" {}", column);
  return text;
}

std::vector<float> Imager::save_state() {
  StateWriter writer;
  if (spheroid_estimator_) {
    if (!has_spheroid_state_) return {};
    spheroid_estimator_->save_state(writer);
  }
  groups_.front().estimator->save_state(writer);
  return std::move(writer).finish(describe_state());
}

void Imager::load_state(std::span<const float> state) {
  StateReader reader(state, describe_state());
  if (reader.is_exhausted()) return;
  preprocessor_.mark_discontinuity();
  if (spheroid_estimator_) spheroid_estimator_->load_state(reader);
  if (!reader.is_exhausted()) groups_.front().estimator->load_state(reader);
}

PreprocessedFrame Imager::select_columns(const PreprocessedFrame& frame, const Group& group, double scale) const {
  const auto select = [&](const auto& matrix) { return matrix(Eigen::placeholders::all, group.columns).eval(); };
  PreprocessedFrame selected = frame;
  selected.change = scale * get_part(select(frame.change), imaging_.part);
  selected.reference = select(frame.reference);
  selected.common_gain = frame.common_gain(group.columns);
  if (imaging_.part == Part::kImaginary) selected.common_gain.setOnes();
  selected.model_errors = frame.model_errors(group.columns);
  selected.noise_limit = scale * frame.noise_limit(group.columns);
  if (frame.explained.size() > 0) selected.explained = scale * select(frame.explained);
  return selected;
}

/// The objects and the liquid's geometry each bias the other's fit, so the two alternate until they agree.
SpheroidEstimate Imager::estimate_spheroids(PreprocessedFrame& frame) {
  constexpr int kMaxRoundCount = 3;
  constexpr double kDepthTolerance = 0.01;
  has_spheroid_state_ = true;
  for (int round = 1;; ++round) {
    SpheroidEstimate estimate = spheroid_estimator_->estimate(frame);
    const double log_depth = frame.geometry.log_depth;
    preprocessor_.fit_liquid(frame, spheroid_estimator_->get_object_change());
    if (round == kMaxRoundCount || !(std::abs(frame.geometry.log_depth - log_depth) > kDepthTolerance)) return estimate;
    spheroid_estimator_->revert();
  }
}

std::optional<ImageSet> Imager::reconstruct(const FrameSet& frame_set, const std::function<bool()>& has_more_time,
                                            const std::stop_token& stop) {
  std::optional<PreprocessedFrame> frame = preprocessor_.process(
      frame_set, spheroid_estimator_ ? spheroid_estimator_->get_object_change() : Eigen::MatrixXcd());
  if (!frame) return std::nullopt;
  std::optional<SpheroidEstimate> spheroids;
  if (spheroid_estimator_) {
    if (has_more_time) spheroids = spheroid_estimator_->defer_fit(*frame);
    if (!spheroids) spheroids = estimate_spheroids(*frame);
    // A wide object passes in part for another depth, and the image needs that part.
    if (std::ranges::contains(spheroids->spheroids, ObjectKind::kIrregular, &Spheroid::kind))
      preprocessor_.restore_geometry_change(*frame);
    if (descriptor_.builds_on_spheroids) frame->explained = get_part(spheroids->explained, imaging_.part);
  }
  if (const NoiseModel& noise = preprocessor_.get_noise_model(); noise.has_drift()) {
    const double level = noise.get_subspace().estimate_noise(get_part(frame->change, imaging_.part)).minCoeff();
    frame->drift_to_noise = (spheroids ? spheroids->drift_scale : 1) / level;
  }

  const bool is_real = imaging_.part == Part::kReal;
  Eigen::MatrixXf change(imaging_.grid * imaging_.grid, trusted_.size());
  Eigen::VectorXd media = frame->medium;
  ImageEstimate estimate;
  bool has_failed_pixel = false;
  // The trusted ones come last, to have what time is left and to give the summary.
  for (const Group& group : std::views::reverse(groups_)) {
    const bool is_published = group.descriptor->is_published_recipe;
    const double scale = is_real || is_published ? 1 : kImaginaryScale;
    const bool has_deadline = has_more_time && group.descriptor->is_anytime;
    group.estimator->prepare(select_columns(*frame, group, is_published ? scale : scale * frame->attenuation),
                             has_deadline ? ImageEstimator::Schedule::kDeadline : ImageEstimator::Schedule::kFixed);
    while (group.estimator->step() && !stop.stop_requested() && (!has_deadline || has_more_time())) continue;
    estimate = group.estimator->finish();
    if (!std::isfinite(estimate.summary.residual)) return std::nullopt;
    has_failed_pixel = estimate.change.maxCoeff() >= kMinFailedChange;
    change(Eigen::placeholders::all, group.columns) = estimate.change / static_cast<float>(scale);
    // A well's medium is from its geometry's fit.
    if (is_real && sensor_.shape == Sensor::Shape::kDisc) {
      media(group.columns).array() *= 1 + estimate.medium_offset.cast<double>().array();
    }
    if (is_real && is_published) media(group.columns).setOnes();
  }
  if (spheroids && descriptor_.builds_on_spheroids) draw_spheres(spheroids->spheres, sensor_, imaging_, change);

  ImageSet result = compose_image(std::move(change), media, sensor_, imaging_);
  result.iterations = estimate.summary.iterations;
  result.residual = estimate.summary.residual;
  result.restarted = estimate.summary.restarted;
  result.misfit = std::max(estimate.summary.misfit, spheroids ? spheroids->misfit : 0);
  result.reliable = !has_failed_pixel;
  result.gain_step = frame->gain_step;
  result.attention = std::move(estimate.attention);
  result.scales = std::move(estimate.scales);
  if (spheroids) result.spheroids = std::move(spheroids->spheroids);
  return result;
}

}  // namespace eit
