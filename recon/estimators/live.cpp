#include "recon/estimators/live.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "recon/estimators/contrast.h"
#include "recon/estimators/resize.h"

namespace eit {
namespace {

/// The penalties start convex, to find the objects, and end concave, so that they favour neither large faint objects
/// nor small strong ones.
fused::Controls get_controls(float annealing_progress, float presence, float final_rate, int grid_size) {
  const float temperature = 0.5F + 0.5F * std::cos(std::numbers::pi_v<float> * annealing_progress);
  const float fineness = static_cast<float>(grid_size) / 64;
  const float warm_up = std::min(1.0F, 0.1F + 50 * annealing_progress);
  return {.rate = std::lerp(final_rate, 0.007F, temperature) * warm_up * std::max(presence, 0.01F),
          .adam_beta1 = 0.87F,
          .adam_beta2 = 0.935F,
          .decay = 0.3F,
          .edge_weight = 0.038F * fineness,
          .edge_knee = 0.17F * std::pow(11.0F, temperature * temperature) / fineness,
          .edge_softness = 0.04F / fineness,
          .area_weight = 0.017F,
          .area_knee = 0.3F * std::pow(1.8F, temperature * temperature),
          .area_softness = 0.03F,
          .peak_weight = 0.0007F,
          .limit_weight = 0.3F};
}

bool has_signal(const ModalData& data) { return data.presence > 0.9F; }

/// The norm of the signal's change, over that of the signal.
float measure_new_fraction(const ModalData& data, const Eigen::MatrixXf& previous_objects) {
  const Eigen::MatrixXf signal = data.filter_factors.cwiseProduct(data.objects);
  return (signal - data.filter_factors.cwiseProduct(previous_objects)).norm() / signal.norm();
}

/// Attenuates what is below `knee`, and keeps the rest.
Eigen::MatrixXf shrink_image(const Eigen::MatrixXf& image, float knee) {
  return image.array().cube() / (image.array().square() + knee * knee);
}

template <typename Matrix>
auto as_span(Matrix& matrix) {
  return std::span(matrix.data(), matrix.size());
}

}  // namespace

LiveEstimator::LiveEstimator(const ImageProblem& problem, Guide guide)
    : problem_(problem),
      guide_(std::move(guide)),
      net_(live_design(problem.frequency_count, problem.grid().size)),
      svd_(problem, {}),
      output_(problem.grid().size * problem.grid().size, problem.frequency_count) {
  options_.cold_iterations = problem.imaging.cold_iterations.value_or(options_.cold_iterations);
}

void LiveEstimator::set_noise_model(const NoiseModel& noise_model) {
  linearization_error_.reset();
  svd_.set_noise_model(noise_model);
  // A disc's modes depend on no frame set, so the first one need not wait for them.
  if (!noise_model.has_drift()) rebuild_modes(0);
}

/// Keeps the network as it is.
void LiveEstimator::rebuild_modes(double drift_to_noise) {
  linearization_error_.reset();
  svd_.rebuild(drift_to_noise);
  linearization_error_.emplace(problem_, *svd_, LinearizationError::State{});
  data_ = {};
  anchor_ = {};
  if (!fitter_) {
    fitter_.emplace(net_.graph, svd_->count(), problem_.imaging.device);
    fitter_->set_input(net_.noise, net_.starting_noise(problem_.imaging.seed));
    reset_state();
  }
  fitter_->set_basis(as_span(svd_->basis()));
  const Eigen::ArrayXf resolution = svd_->get_resolution();
  const Eigen::MatrixXf penalty_weights = doubled((resolution > 0)
                                                      .select(resolution, options_.max_penalty_weight)
                                                      .max(options_.min_penalty_weight)
                                                      .min(options_.max_penalty_weight)
                                                      .pow(options_.penalty_weight_exponent));
  fitter_->set_penalty_weights(as_span(penalty_weights));
}

void LiveEstimator::reset_state() {
  fitter_->reset(net_.graph.starting_parameters(problem_.imaging.seed));
  linearization_error_.emplace(problem_, *svd_, LinearizationError::State{});
  progress_ = {.medium_correction = Eigen::VectorXf::Zero(problem_.frequency_count)};
}

/// Relative to the signal, and less what the noise explains. A mere change of scale counts only as far as it changes
/// the nonlinearity, since the network's unit follows it.
float LiveEstimator::measure_change_since_anchor() const {
  constexpr float kNoiseEnergyFactor = 5;  // 2 on average, as both frame sets have the noise.
  if (anchor_.objects.size() == 0) return std::numeric_limits<float>::infinity();
  const Eigen::MatrixXf signal = data_.filter_factors.cwiseProduct(data_.objects);
  const Eigen::MatrixXf anchored = data_.filter_factors.cwiseProduct(anchor_.objects);
  const float scale = signal.cwiseProduct(anchored).sum() / (anchored.squaredNorm() + 1e-30F);
  const float energy =
      (signal - scale * anchored).squaredNorm() - kNoiseEnergyFactor * svd_->compute_noise_energy(data_);
  return std::hypot(std::sqrt(std::max(0.0F, energy) / signal.squaredNorm()), (scale - 1) * data_.amplitude.maxCoeff());
}

void LiveEstimator::update_anchor() {
  change_ = data_.presence > 0 ? measure_change_since_anchor() : 0;
  if (data_.presence > 0 && (progress_.annealing_progress < 1 || change_ > options_.min_change)) {
    anchor_ = {data_.objects, options_.settling_frame_count};
  } else if (anchor_.remaining_frame_count > 0) {
    --anchor_.remaining_frame_count;
  }
}

bool LiveEstimator::is_tracking() const { return data_.presence > 0 && anchor_.remaining_frame_count > 0; }

/// More, the more of the signal is new. Otherwise an object that grows fast would be drawn at its old size and too
/// strong, which lowers its summed contrast.
int LiveEstimator::choose_warm_iterations(const Eigen::MatrixXf& previous_objects) const {
  const int tracking = is_tracking() ? options_.warm_iterations : 1;
  const bool is_strong = data_.amplitude.maxCoeff() >= options_.unrelated_min_contrast;
  if (!has_signal(data_))
    return is_strong && change_ > options_.faint_jump_fraction ? options_.jump_iterations : tracking;
  // A network that has seen only noise has not annealed when the first object comes.
  const int annealing =
      static_cast<int>((1 - progress_.annealing_progress) * static_cast<float>(options_.cold_iterations));
  // Other modes change the guide as a jump does.
  if (previous_objects.size() == 0) return std::max(annealing, options_.jump_iterations);
  const float new_fraction = measure_new_fraction(data_, previous_objects);
  const bool has_jumped =
      new_fraction > options_.jump_fraction && data_.amplitude.maxCoeff() >= options_.jump_min_contrast;
  const float jump = static_cast<float>(options_.jump_iterations) * std::min(1.0F, 2 * new_fraction);
  return std::max(annealing, has_jumped ? static_cast<int>(jump) : tracking);
}

void LiveEstimator::prepare(const PreprocessedFrame& frame, Schedule schedule) {
  if (!svd_.is_valid_for(frame.drift_to_noise)) rebuild_modes(frame.drift_to_noise);
  const ModalData previous = std::exchange(data_, svd_->analyze(frame));
  unit_ = options_.unit_fraction * data_.amplitude.cwiseMax(options_.min_unit_fraction * data_.amplitude.maxCoeff());
  const Eigen::VectorXf is_inside = svd_->get_resolution().cwiseSign();
  const Eigen::MatrixXf guide = is_inside.asDiagonal() * (guide_ ? guide_(*svd_, data_) : data_.image) *
                                (options_.guide_gain * unit_.cwiseInverse()).asDiagonal();
  fitter_->set_input(net_.guide, as_span(guide));

  schedule_ = schedule;
  iteration_count_ = 0;
  // Iterations on noise alone would not anneal the network.
  const bool needs_cold_start = std::exchange(is_cold_, false) && data_.presence > 0;
  update_anchor();
  if (schedule == Schedule::kDeadline) return begin_iterations(is_tracking() ? options_.cold_iterations : 1);
  const bool is_unrelated = !problem_.imaging.warm_iterations && data_.presence > options_.unrelated_min_presence &&
                            data_.amplitude.maxCoeff() >= options_.unrelated_min_contrast &&
                            previous.objects.size() > 0 &&
                            measure_new_fraction(data_, previous.objects) > options_.unrelated_fraction;
  if (is_unrelated) reset_state();
  if (needs_cold_start || is_unrelated) {
    anchor_.remaining_frame_count = 0;
    return begin_iterations(options_.cold_iterations);
  }
  begin_iterations(problem_.imaging.warm_iterations.value_or(choose_warm_iterations(previous.objects)));
}

void LiveEstimator::begin_iterations(int count) {
  remaining_iterations_ = count;
  last_residual_ = std::numeric_limits<float>::infinity();
  upload_target();
}

bool LiveEstimator::step() {
  if (remaining_iterations_ == 0) return false;
  --remaining_iterations_;
  ++iteration_count_;
  const bool has_deadline = schedule_ == Schedule::kDeadline;
  float& annealing = progress_.annealing_progress;
  int& phase = progress_.iterations_since_branch_step;
  phase = (phase + 1) % options_.iterations_per_branch_step;
  const float final_rate = annealing >= 1 && is_tracking() ? options_.tracking_rate : options_.settled_rate;
  fitter_->iterate(get_controls(annealing, data_.presence, final_rate, problem_.grid().size), phase == 0);
  // Scale the annealing step by `presence`: a noise-only frame set does not advance it.
  annealing = std::min(1.0F, annealing + 1.05F * data_.presence / static_cast<float>(options_.cold_iterations));
  if (data_.presence == 0) return true;

  // With a fixed schedule, waiting for the forward solve at a fixed iteration is what makes results repeat.
  const bool is_settled = iteration_count_ == 1 && !is_tracking();
  const int interval = is_settled ? options_.settled_iterations_per_solve : options_.iterations_per_solve;
  if (++progress_.iterations_since_solve < interval) return true;
  if (has_deadline && linearization_error_->is_busy()) return true;
  progress_.iterations_since_solve = 0;
  const Fit fit = evaluate_fit();
  if (annealing > 0.1F) update_medium(fit);
  linearization_error_->refresh(output_ * unit_.asDiagonal(), data_);
  upload_target();
  const bool is_annealing = annealing < 1 && data_.presence > 0.5F;
  const bool has_improved = fit.relative_residual < 0.98F * std::exchange(last_residual_, fit.relative_residual);
  if (has_deadline && !is_annealing && !has_improved) remaining_iterations_ = 0;
  return true;
}

ImageEstimate LiveEstimator::finish() {
  Fit fit = evaluate_fit();
  const bool is_diverging = progress_.annealing_progress >= 1 && has_signal(data_) && iteration_count_ > 0 &&
                            fit.relative_residual > options_.divergence_residual;
  progress_.diverged_frame_count = is_diverging ? progress_.diverged_frame_count + 1 : 0;
  const bool restarted =
      !std::isfinite(fit.relative_residual) || progress_.diverged_frame_count >= options_.divergence_frame_count;
  if (restarted) {
    reset_state();
    begin_iterations(schedule_ == Schedule::kFixed ? options_.cold_iterations : 1);
    while (step()) continue;
    fit = evaluate_fit();
  }
  update_medium(fit);

  // The posterior mean over the two hypotheses, of noise alone and of objects.
  const float weight = std::min(1.0F, 2 * data_.presence);
  const Eigen::MatrixXf contrast = sharpen_edges(
      shrink_image(output_ + doubled(fit.correction), options_.shrinkage_knee) * (weight * unit_).asDiagonal());
  const Eigen::MatrixXf residual = fit.residual * unit_.asDiagonal();
  ImageEstimate estimate{relative_change(contrast),
                         weight * (data_.medium_offset + progress_.medium_correction * unit_.mean()),
                         svd_->summarize(data_, residual, residual - filter_factors_.cwiseProduct(residual))};
  estimate.summary.iterations = iteration_count_;
  estimate.summary.restarted = restarted;
  read_attention(estimate);
  return estimate;
}

/// The linear image misjudges the medium a little, in proportion to the objects; the sharp image corrects that.
void LiveEstimator::update_medium(const Fit& fit) {
  Eigen::MatrixXf cells = (fit.cells + fit.correction) * unit_.asDiagonal();
  const Eigen::VectorXf offset =
      svd_->fit_medium(data_, cells, error_.row(svd_->get_mean_mode()), options_.background_knee);
  const Eigen::VectorXf step = (offset - data_.medium_offset) / unit_.mean() - progress_.medium_correction;
  if (step.allFinite()) progress_.medium_correction += options_.medium_relaxation * step;
}

void LiveEstimator::upload_target() {
  error_ = linearization_error_->get_error(data_);
  const Eigen::MatrixXf objects =
      data_.objects - error_ + data_.level * (progress_.medium_correction * unit_.mean()).asDiagonal();
  target_ = objects * unit_.cwiseInverse().asDiagonal();
  filter_factors_ =
      svd_->apply_damping(svd_->choose_filter_factors(data_, objects), linearization_error_->get_damping());
  Eigen::MatrixXf weights = filter_factors_;
  weights.row(svd_->get_mean_mode()).setConstant(options_.mean_mode_weight);
  Eigen::VectorXf values(2 * target_.size() + unit_.size());
  values << target_.reshaped(), weights.reshaped(), kMaxContrast * unit_.cwiseInverse();
  fitter_->set_data(as_span(values));
}

LiveEstimator::Fit LiveEstimator::evaluate_fit() {
  fitter_->read_output(as_span(output_));
  Fit fit{.cells = halved(output_)};
  fit.residual = target_ - svd_->project_cells(fit.cells);
  fit.correction = svd_->expand_modes(filter_factors_.cwiseProduct(fit.residual));
  const auto get_energy = [&](const Eigen::MatrixXf& modes) {
    return filter_factors_.cwiseProduct(modes).squaredNorm();
  };
  fit.relative_residual = std::sqrt(get_energy(fit.residual) / std::max(get_energy(target_), 1e-12F));
  return fit;
}

void LiveEstimator::read_attention(ImageEstimate& estimate) {
  const Node& node = net_.graph.nodes().back();
  std::vector<float> values(node.bias.offset + node.bias.count - node.weights.offset);
  fitter_->read_parameters(node.weights.offset, values);
  estimate.scales.assign(values.end() - problem_.frequency_count, values.end());
  values.resize(node.weights.count);
  Eigen::Map<Eigen::ArrayXXf> rows(values.data(), problem_.frequency_count, problem_.frequency_count);
  for (auto row : rows.colwise()) {
    row = (row - row.maxCoeff()).exp();
    row /= row.sum();
  }
  estimate.attention = std::move(values);
}

void LiveEstimator::save_state(StateWriter& writer) {
  if (is_cold_ || !linearization_error_) return;
  writer(fitter_->state(), progress_, svd_->get_drift_to_noise(), svd_->compute_fingerprint(), data_.objects,
         linearization_error_->get_state(schedule_ == Schedule::kFixed), anchor_);
}

void LiveEstimator::load_state(StateReader& reader) {
  std::vector<float> parameters;
  Progress progress;
  double drift_to_noise = 0;
  Eigen::MatrixXf fingerprint, objects;
  LinearizationError::State error_state;
  Anchor anchor;
  reader(parameters, progress, drift_to_noise, fingerprint, objects, error_state, anchor);
  rebuild_modes(drift_to_noise);
  reset_state();
  fitter_->resume(parameters);
  progress_ = std::move(progress);
  is_cold_ = false;
  if (fingerprint.rows() != svd_->count() || !fingerprint.isApprox(svd_->compute_fingerprint(), 1e-3F)) return;
  data_.objects = std::move(objects);
  anchor_ = std::move(anchor);
  linearization_error_.emplace(problem_, *svd_, std::move(error_state));
}

const EstimatorDescriptor kLiveEstimator{.name = "live",
                                         .make = make_estimator<LiveEstimator>,
                                         .uses_gpu = true,
                                         .is_anytime = true,
                                         .batches_wells = true,
                                         .builds_on_spheroids = true,
                                         .lead_in_count = 300};

}  // namespace eit
