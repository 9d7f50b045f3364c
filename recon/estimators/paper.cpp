// The published image priors, `paper` and `deep-eit`, which differ only in their network and its recipe. From
// fresh weights w they minimise |J f(w) - V|, in the 1-norm or squared, with early stopping as the only regulariser.

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "recon/estimators/jacobian_svd.h"
#include "recon/nn/torch_module.h"
#include "recon/nn/u_net.h"

namespace eit {
namespace {

/// The rows of `table` that have weight, with each measurement and its reciprocal in one group.
std::vector<std::vector<int>> reciprocal_groups(const MeasurementTable& table, const Eigen::VectorXd& weights) {
  std::map<Measurement, std::vector<int>> groups;
  for (int row = 0; row < std::ssize(table); ++row) {
    if (weights[row] > 0) groups[canonical(table[row])].push_back(row);
  }
  std::vector<std::vector<int>> result;
  result.reserve(groups.size());
  for (auto& [key, rows] : groups) result.push_back(std::move(rows));
  return result;
}

struct Published {
  ImagePrior prior;
  int iterations;
  bool separate_frequencies = false;  ///< Each may then have a sign of its own.
};

/// Its Sigma is minus our image.
class UntrainedEstimator final : public ImageEstimator {
 public:
  UntrainedEstimator(const ImageProblem& problem, Published published)
      : problem_(problem), published_(std::move(published)), svd_(problem, {}) {}

  void set_noise_model(const NoiseModel& noise_model) override {
    svd_.set_noise_model(noise_model);
    const int size = problem_.grid().size;
    const std::vector<int> inside = problem_.grid().inside_pixels();
    groups_ = reciprocal_groups(problem_.table, noise_model.get_subspace().get_weights());
    sensitivity_ = RowMatrix::Zero(std::ssize(groups_), size * size);
    for (Eigen::Index k = 0; k < sensitivity_.rows(); ++k) {
      const auto row = problem_.model.sensitivity().row(groups_[k].front());
      sensitivity_(k, inside) = row / row.sum();
    }
    solver_.reset();
    solver_ = load_torch_module().make_solver(published_.prior, sensitivity_, problem_.imaging.device,
                                              ImagePriorSolver::Execution::kTuned);
  }

  void prepare(const PreprocessedFrame& frame, Schedule /*schedule*/) override {
    // The recipes have no noise model, so the misfit is that of the linear image.
    const ModalData data = svd_.analyze(frame);
    summary_ = svd_->summarize(data, data.objects, data.objects);

    const Eigen::MatrixXd relative = problem_.model.uniform().cwiseInverse().asDiagonal() * frame.get_raw_change();
    voltages_.resize(problem_.frequency_count, std::ssize(groups_));
    for (Eigen::Index k = 0; k < voltages_.cols(); ++k) {
      voltages_.col(k) = relative(groups_[k], Eigen::placeholders::all).colwise().mean().cast<float>();
    }
    // The network's output is positive, so conductive objects are fitted with the opposite sign.
    signs_ = voltages_.rowwise().mean();
    if (!published_.separate_frequencies) signs_.setConstant(voltages_.mean());
    for (float& sign : signs_) sign = sign < 0 ? -1 : 1;
    voltages_ = signs_.asDiagonal() * voltages_;
    solver_->start(voltages_, problem_.imaging.seed);
  }

  bool step() override {
    if (summary_.iterations == problem_.imaging.cold_iterations.value_or(published_.iterations)) return false;
    ++summary_.iterations;
    solver_->iterate();
    return true;
  }

  ImageEstimate finish() override {
    const RowMatrix sigma = solver_->images();
    summary_.residual = (sigma * sensitivity_.transpose() - voltages_).norm() / std::max(voltages_.norm(), 1e-30F);
    ImageSet network;
    solver_->read_attention(network);
    return {-sigma.transpose() * signs_.asDiagonal(), Eigen::VectorXf::Zero(signs_.size()), summary_,
            std::move(network.attention), std::move(network.scales)};
  }

 private:
  const ImageProblem& problem_;
  Published published_;
  CachedJacobianSvd svd_;
  std::vector<std::vector<int>> groups_;
  RowMatrix sensitivity_;
  std::unique_ptr<ImagePriorSolver> solver_;
  RowMatrix voltages_;
  Eigen::VectorXf signs_;
  SolverSummary summary_;
};

std::unique_ptr<ImageEstimator> make_paper(const ImageProblem& problem) {
  const NetworkOptions& network = problem.imaging.network;
  ImagePrior prior{.graph = MbaNet(paper_design(problem.frequency_count, problem.grid().size, network)).graph,
                   .squared_loss = network.squared_loss};
  prior.rate = network.learning_rate.value_or(prior.rate);
  return std::make_unique<UntrainedEstimator>(problem, Published{.prior = std::move(prior), .iterations = 900});
}

std::unique_ptr<ImageEstimator> make_deep_eit(const ImageProblem& problem) {
  const NetworkOptions& network = problem.imaging.network;
  ImagePrior prior{.graph = u_nets(problem.frequency_count, problem.grid().size, network.width),
                   .rate = network.learning_rate.value_or(0.005),
                   .squared_loss = true};
  return std::make_unique<UntrainedEstimator>(
      problem, Published{.prior = std::move(prior), .iterations = 8000, .separate_frequencies = true});
}

}  // namespace

const EstimatorDescriptor kPaperEstimator{
    .name = "paper", .make = make_paper, .uses_gpu = true, .is_published_recipe = true};
const EstimatorDescriptor kDeepEitEstimator{
    .name = "deep-eit", .make = make_deep_eit, .uses_gpu = true, .is_published_recipe = true};

}  // namespace eit
