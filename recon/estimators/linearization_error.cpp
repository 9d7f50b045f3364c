#include "recon/estimators/linearization_error.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "recon/estimators/contrast.h"
#include "recon/estimators/resize.h"
#include "recon/math/parallel.h"
#include "recon/preprocess/reference.h"

namespace eit {

LinearizationError::LinearizationError(const ImageProblem& problem, const JacobianSvd& svd, State state)
    : model_(problem.model),
      mode_(problem.imaging.mode),
      svd_(svd),
      inside_(problem.grid().inside_pixels()),
      adopted_(std::move(state.adopted)),
      damping_(state.damping) {
  if (adopted_.error.size() == 0) {
    adopted_ = {Eigen::MatrixXf::Zero(svd.count(), problem.frequency_count),
                Eigen::MatrixXf::Zero(svd.count(), problem.frequency_count)};
  }
  if (state.pending.error.size() == 0) return;
  std::promise<Solution> promise;
  promise.set_value(std::move(state.pending));
  pending_ = promise.get_future();
}

LinearizationError::~LinearizationError() {
  if (pending_.valid()) pending_.wait();
}

bool LinearizationError::is_busy() const {
  return pending_.valid() && pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void LinearizationError::refresh(Eigen::MatrixXf contrast, const ModalData& data) {
  if (pending_.valid()) {
    const Eigen::MatrixXf previous = get_error(data);
    adopted_ = std::exchange(pending_, {}).get();
    const Eigen::MatrixXf step = adopted_.error - previous;
    const float uncertainty = svd_.compute_damping(step, data.filter_factors.cwiseProduct(data.objects));
    damping_ = std::clamp(options_.uncertainty_factor * uncertainty, options_.uncertainty_decay * damping_, 1.0F);
    const float nonlinearity = svd_.whiten(adopted_.error).norm() / (svd_.whiten(data.objects).norm() + 1e-30F);
    adopted_.error = previous + options_.relaxation / (1 + options_.relaxation_slope * nonlinearity) * step;
  }
  if (!contrast.allFinite()) return;
  pending_ = start_task([this, contrast = std::move(contrast), objects = data.objects,
                         residual = data.reference_residual] { return Solution{solve(contrast, residual), objects}; });
}

LinearizationError::State LinearizationError::get_state(bool waits) const {
  return {adopted_, pending_.valid() && (waits || !is_busy()) ? pending_.get() : Solution{}, damping_};
}

Eigen::VectorXf LinearizationError::estimate_reference_conductivity(const Eigen::MatrixXf& contrast,
                                                                    const Eigen::VectorXd& reference_residual) const {
  constexpr double kMaxMultiple = 3;
  Eigen::Index strongest = 0;
  contrast.colwise().squaredNorm().maxCoeff(&strongest);
  const Eigen::VectorXf shape = contrast.col(strongest);
  const Eigen::VectorXd level = svd_.weights().cwiseProduct(model_.uniform()).normalized();
  Eigen::VectorXd effect = svd_.weights().cwiseProduct((model_.sensitivity() * shape).cast<double>());
  effect -= effect.dot(level) * level;
  const double multiple = effect.dot(svd_.weights().cwiseProduct(reference_residual)) / (effect.squaredNorm() + 1e-30);
  return relative_change(shape * std::clamp(multiple, -kMaxMultiple, kMaxMultiple)).array() + 1;
}

Eigen::MatrixXf LinearizationError::solve(const Eigen::MatrixXf& contrast,
                                          const Eigen::VectorXd& reference_residual) const {
  // Nearer to kMaxContrast than images are drawn, or an insulator would have to be larger than it is.
  constexpr float kLimit = 0.975F * kMaxContrast;
  const Eigen::MatrixXf sharp = sharpen_edges(contrast)(inside_, Eigen::placeholders::all);
  Eigen::MatrixXf conductivity = change_of<Eigen::ArrayXXf>(sharp.array().max(-kLimit).min(kLimit)) + 1;
  Eigen::VectorXd reference = model_.uniform();
  if (mode_ == Mode::kFrequencyDifference) {
    const Eigen::VectorXf at_reference = estimate_reference_conductivity(sharp, reference_residual);
    reference = model_.solve({at_reference.data(), inside_.size()});
    conductivity = at_reference.asDiagonal() * conductivity;
  }
  Eigen::MatrixXd values(reference.size(), contrast.cols());
  parallel_for(static_cast<int>(contrast.cols()),
               [&](int f) { values.col(f) = model_.solve({&conductivity(0, f), inside_.size()}); });

  const std::vector<int> rows = list_all_rows(reference.size());
  const Eigen::MatrixXd change = Reference(reference.replicate(1, values.cols()), model_.uniform(), rows, {})
                                     .compare(values, rows)
                                     .get_raw_change();
  return svd_.project_measurements(change) - svd_.project_cells(halved(contrast));
}

Eigen::MatrixXf LinearizationError::get_error(const ModalData& data) const {
  const Eigen::MatrixXf filtered = data.filter_factors.cwiseProduct(adopted_.objects);
  const float energy = filtered.cwiseProduct(adopted_.objects).sum();
  const float remaining = energy > 0 ? std::clamp(filtered.cwiseProduct(data.objects).sum() / energy, 0.0F, 1.0F) : 0;
  return remaining * remaining * adopted_.error;
}

}  // namespace eit
