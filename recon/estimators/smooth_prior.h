#pragma once

#include <Eigen/Core>

#include "recon/math/row_matrix.h"

namespace eit {

/// A stationary Gaussian prior N(0, a^2 K) on a square image, seen through whitened data y = A x + N(0, s^2 I). K is
/// close to a Matern kernel of smoothness 3/2. A white prior would explain any data by specks at the wall, and so could
/// not tell the model's error from an image; this one can.
///
/// Data are in its *coordinates*, the eigenvectors of A K A^T. Vectors are by frequency.
class SmoothPrior {
 public:
  struct Variances {
    Eigen::ArrayXf image;  ///< a^2
    Eigen::ArrayXf error;  ///< s^2
  };

  /// `jacobian` is A. `functional`, by cell, is one further linear function m of the image.
  SmoothPrior(const Eigen::MatrixXd& jacobian, const Eigen::VectorXd& functional);

  /// [coordinate, frequency], from y.
  [[nodiscard]] Eigen::ArrayXXf rotate(const Eigen::MatrixXf& whitened) const { return rotation_ * whitened; }

  /// Maximises the marginal likelihood, with s at least `min_error`.
  [[nodiscard]] Variances fit_variances(const Eigen::ArrayXXf& data, const Eigen::ArrayXf& min_error) const;

  /// [coordinate, frequency]: the variance of the data.
  [[nodiscard]] Eigen::ArrayXXf compute_data_variances(const Variances& variances) const;
  /// The effective number of parameters.
  [[nodiscard]] Eigen::ArrayXf compute_dof(const Variances& variances) const;
  [[nodiscard]] float get_max_eigenvalue() const { return eigenvalues_.maxCoeff(); }

  /// [cell, frequency]: the posterior mean, given also that m x is `value` with `value_variance`.
  [[nodiscard]] Eigen::MatrixXf compute_posterior_mean(const Eigen::ArrayXXf& data, const Variances& variances,
                                                       const Eigen::ArrayXf& value,
                                                       const Eigen::ArrayXf& value_variance) const;

 private:
  Eigen::ArrayXf eigenvalues_;
  Eigen::MatrixXf rotation_;
  /// [coordinate, cell]: the covariance of each coordinate with the image. A further row is that of m x.
  RowMatrix covariances_;
  Eigen::ArrayXf functional_covariances_;  ///< By coordinate.
  float functional_variance_;
};

}  // namespace eit
