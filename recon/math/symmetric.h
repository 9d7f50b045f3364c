#pragma once

#include <Eigen/Core>

/// Decompositions of symmetric matrices, compiled once. Only the lower triangle is read.
namespace eit {

struct Eigenpairs {
  Eigen::VectorXd values;  ///< Ascending.
  Eigen::MatrixXd vectors;
};

Eigenpairs decompose_symmetric(const Eigen::MatrixXd& matrix);

/// `matrix` is positive definite, or nearly so.
Eigen::MatrixXd solve_symmetric(const Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right_sides);
Eigen::MatrixXd invert_symmetric(const Eigen::MatrixXd& matrix);

/// The inverse of the Cholesky factor: lower triangular, with W covariance W^T = I.
Eigen::MatrixXd compute_whitening(const Eigen::MatrixXd& covariance);

}  // namespace eit
