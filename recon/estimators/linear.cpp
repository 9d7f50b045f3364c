// One Gauss-Newton step from the medium alone: the linear image of JacobianSvd, which states the objective.

#include "recon/estimators/contrast.h"
#include "recon/estimators/jacobian_svd.h"
#include "recon/estimators/resize.h"

namespace eit {
namespace {

class LinearEstimator final : public ImageEstimator {
 public:
  explicit LinearEstimator(const ImageProblem& problem) : svd_(problem, {}) {}

  void set_noise_model(const NoiseModel& noise_model) override { svd_.set_noise_model(noise_model); }

  void prepare(const PreprocessedFrame& frame, Schedule /*schedule*/) override { data_ = svd_.analyze(frame); }

  ImageEstimate finish() override {
    const Eigen::MatrixXf residual = data_.objects - svd_->project_cells(data_.image);
    return {relative_change(doubled(data_.image)), data_.medium_offset,
            svd_->summarize(data_, data_.objects, residual)};
  }

 private:
  CachedJacobianSvd svd_;
  ModalData data_;
};

}  // namespace

const EstimatorDescriptor kLinearEstimator{
    .name = "linear", .make = make_estimator<LinearEstimator>, .lead_in_count = 300};

}  // namespace eit
