#include "recon/estimators/smooth_prior.h"

#include <array>
#include <cmath>
#include <utility>

#include "recon/estimators/basis_products.h"
#include "recon/math/dense.h"
#include "recon/math/symmetric.h"

namespace eit {
namespace {

/// K times each column. K is a mixture of Gaussians, since those are separable.
Eigen::MatrixXd apply_kernel(const Eigen::MatrixXd& images) {
  // The length in sensor radii, and the weight.
  constexpr std::array<std::pair<double, double>, 3> kComponents{{{0.33, 0.5}, {0.16, 0.44}, {0.06, 0.06}}};
  const Eigen::Index size = std::lround(std::sqrt(images.rows()));
  const Eigen::ArrayXXd positions = Eigen::ArrayXd::LinSpaced(size, 0, 2 - 2.0 / size).replicate(1, size);
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(images.rows(), images.cols());
  for (const auto& [length, weight] : kComponents) {
    const Eigen::MatrixXd blur = (-((positions - positions.transpose()) / length).square().min(100) / 2).exp();
    const Eigen::MatrixXd half_blurred =
        multiply(weight * blur, Eigen::MatrixXd::Map(images.data(), size, size * images.cols()));
    for (Eigen::Index index = 0; index < images.cols(); ++index)
      add_product(half_blurred.middleCols(index * size, size), blur,
                  Eigen::MatrixXd::Map(&result(0, index), size, size));
  }
  return result;
}

}  // namespace

SmoothPrior::SmoothPrior(const Eigen::MatrixXd& jacobian, const Eigen::VectorXd& functional) {
  const Eigen::Index rank = jacobian.rows();
  const Eigen::MatrixXd covariances = apply_kernel(jacobian.transpose());
  const Eigenpairs pairs = decompose_symmetric(multiply(jacobian, covariances));
  eigenvalues_ = pairs.values.cwiseMax(0).cast<float>();
  rotation_ = pairs.vectors.transpose().cast<float>();
  const Eigen::MatrixXd rotated = multiply(covariances, pairs.vectors);
  const Eigen::VectorXd blurred_functional = apply_kernel(functional);
  covariances_ = RowMatrix::Zero(pad_mode_count(rank + 1), jacobian.cols());
  covariances_.topRows(rank) = rotated.transpose().cast<float>();
  covariances_.row(rank) = blurred_functional.cast<float>();
  functional_covariances_ = (rotated.transpose() * functional).cast<float>();
  functional_variance_ = static_cast<float>(blurred_functional.dot(functional));
}

Eigen::ArrayXXf SmoothPrior::compute_data_variances(const Variances& variances) const {
  Eigen::ArrayXXf result(eigenvalues_.size(), variances.image.size());
  for (Eigen::Index f = 0; f < result.cols(); ++f)
    result.col(f) = variances.image[f] * eigenvalues_ + variances.error[f];
  return result;
}

Eigen::ArrayXf SmoothPrior::compute_dof(const Variances& variances) const {
  return (compute_data_variances(variances).inverse().colwise() * eigenvalues_).colwise().sum().transpose() *
         variances.image;
}

/// By MacKay's fixed point, with a fixed count so that the result is a smooth function of the data.
SmoothPrior::Variances SmoothPrior::fit_variances(const Eigen::ArrayXXf& data, const Eigen::ArrayXf& min_error) const {
  constexpr int kIterationCount = 20;
  Variances result{min_error, min_error};
  Eigen::ArrayXf precisions, ratios;
  for (Eigen::Index f = 0; f < data.cols(); ++f) {
    // In units of the least error, so that single precision has the range.
    const Eigen::ArrayXf squares = (data.col(f) / min_error[f]).square();
    const float min_image = 1e-3F / get_max_eigenvalue();
    float image = squares.sum() / eigenvalues_.sum() + min_image, error = 1 + 1e-3F * squares.mean();
    for (int iteration = 0; iteration < kIterationCount; ++iteration) {
      precisions = (image * eigenvalues_ + error).inverse();
      ratios = squares * precisions * precisions;
      image = std::max(min_image, image * (eigenvalues_ * ratios).sum() / (eigenvalues_ * precisions).sum());
      error = std::max(1.0F, error * ratios.sum() / precisions.sum());
    }
    result.image[f] = image * min_error[f] * min_error[f];
    result.error[f] = error * min_error[f] * min_error[f];
  }
  return result;
}

Eigen::MatrixXf SmoothPrior::compute_posterior_mean(const Eigen::ArrayXXf& data, const Variances& variances,
                                                    const Eigen::ArrayXf& value,
                                                    const Eigen::ArrayXf& value_variance) const {
  const Eigen::Index rank = eigenvalues_.size();
  const Eigen::ArrayXXf data_variances = compute_data_variances(variances);
  Eigen::MatrixXf coefficients = Eigen::MatrixXf::Zero(covariances_.rows(), data.cols());
  for (Eigen::Index f = 0; f < data.cols(); ++f) {
    const Eigen::ArrayXf gains = variances.image[f] / data_variances.col(f);
    const float innovation = value[f] - (gains * functional_covariances_ * data.col(f)).sum();
    const float remaining = std::max(0.0F, functional_variance_ - (gains * functional_covariances_.square()).sum());
    const float weight = variances.image[f] * innovation / (variances.image[f] * remaining + value_variance[f]);
    coefficients.col(f).head(rank) = gains * (data.col(f) - weight * functional_covariances_);
    coefficients(rank, f) = weight;
  }
  return combine_basis(covariances_, coefficients);
}

}  // namespace eit
