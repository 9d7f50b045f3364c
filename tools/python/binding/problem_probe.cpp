#include "tools/python/binding/problem_probe.h"

#include <utility>

namespace eit::python {
namespace {

/// A pipeline owns its estimator, and gives no access to it.
thread_local ProbedProblem last_probed_problem;

class ProbeEstimator final : public ImageEstimator {
 public:
  explicit ProbeEstimator(const ImageProblem& problem) : problem_(problem) {}

  void set_noise_model(const NoiseModel& noise_model) override { noise_model_ = &noise_model; }

  void prepare(const PreprocessedFrame& frame, Schedule /*schedule*/) override {
    const DataSubspace& subspace = noise_model_->get_subspace();
    const Eigen::MatrixXd no_model_error(subspace.get_rank(), 0);
    const Eigen::MatrixXd change = frame.change.real();
    last_probed_problem = {problem_.table,
                           problem_.model.sensitivity(),
                           subspace.get_projection(),
                           noise_model_->compute_marginal_whitening(frame.drift_to_noise, no_model_error),
                           change,
                           subspace.estimate_noise(change)};
  }

  ImageEstimate finish() override {
    const int grid_size = problem_.imaging.grid;
    return {Eigen::MatrixXf::Zero(grid_size * grid_size, problem_.frequency_count),
            Eigen::VectorXf::Zero(problem_.frequency_count)};
  }

 private:
  const ImageProblem& problem_;
  const NoiseModel* noise_model_ = nullptr;
};

}  // namespace

const EstimatorDescriptor kProbeEstimator{.name = "probe", .make = make_estimator<ProbeEstimator>};

ProbedProblem take_probed_problem() { return std::exchange(last_probed_problem, {}); }

}  // namespace eit::python
