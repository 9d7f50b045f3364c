// The multiple-measurement-vector model, in which all frequencies change at the same few pixels. By alternating
// directions it minimises, with X of [pixel, frequency] and the whitened misfit of JacobianSvd,
//
//     misfit(X) + sum over pixels p of (threshold_p |X_p| + ridge |X_p|^2 / 2).

#include "recon/estimators/contrast.h"
#include "recon/estimators/jacobian_svd.h"

namespace eit {
namespace {

class AdmmMmvEstimator final : public ImageEstimator {
 public:
  struct Options {
    int iterations = 100;
    float shrinkage = 0.1F;  ///< The mean threshold, relative to the linear image's peak.
    float ridge = 0.1F;      ///< Without it, each further iteration draws an object into fewer, brighter pixels.
  };

  /// Its own prior is sparse, so errors count for less than in the default filter factors.
  explicit AdmmMmvEstimator(const ImageProblem& problem)
      : svd_(problem, {.cell_size = 1, .filter_error_factor = 1.6F, .min_damping = 0.015F}) {
    options_.iterations = problem.imaging.cold_iterations.value_or(options_.iterations);
  }

  void set_noise_model(const NoiseModel& noise_model) override { svd_.set_noise_model(noise_model); }

  void prepare(const PreprocessedFrame& frame, Schedule /*schedule*/) override {
    data_ = svd_.analyze(frame);
    // Pixels weigh by how well they are measured, or those beside the electrodes would explain everything.
    thresholds_ =
        (data_.filter_factors.rowwise().mean().cwiseSqrt().asDiagonal() * svd_->basis()).colwise().norm().transpose();
    thresholds_ *= options_.shrinkage * data_.amplitude.norm() / thresholds_.mean();
    sparse_ = multiplier_ = Eigen::MatrixXf::Zero(data_.image.rows(), data_.image.cols());
    iteration_count_ = 0;
  }

  bool step() override {
    if (iteration_count_ == options_.iterations) return false;
    ++iteration_count_;
    // The modes are orthonormal, so the least-squares step moves each by its filter factor, with no system to solve.
    const Eigen::MatrixXf residual = data_.objects - svd_->project_cells(sparse_ - multiplier_);
    const Eigen::MatrixXf fitted = sparse_ + svd_->expand_modes(data_.filter_factors.cwiseProduct(residual));
    const Eigen::VectorXf kept =
        (1 - thresholds_ / fitted.rowwise().norm().array().max(1e-30F)).max(0) / (1 + options_.ridge);
    sparse_ = kept.asDiagonal() * fitted;
    multiplier_ = fitted - sparse_;
    return true;
  }

  ImageEstimate finish() override {
    const Eigen::MatrixXf residual = data_.objects - svd_->project_cells(sparse_);
    ImageEstimate estimate{relative_change(sparse_), data_.medium_offset, svd_->summarize(data_, residual, residual)};
    estimate.summary.iterations = iteration_count_;
    return estimate;
  }

 private:
  Options options_;
  CachedJacobianSvd svd_;
  ModalData data_;
  Eigen::ArrayXf thresholds_;
  Eigen::MatrixXf sparse_;
  Eigen::MatrixXf multiplier_;
  int iteration_count_ = 0;
};

}  // namespace

const EstimatorDescriptor kAdmmMmvEstimator{.name = "admm-mmv", .make = make_estimator<AdmmMmvEstimator>};

}  // namespace eit
