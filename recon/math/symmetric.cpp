#include "recon/math/symmetric.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace eit {

Eigenpairs decompose_symmetric(const Eigen::MatrixXd& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Eigen::MatrixXd solve_symmetric(const Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right_sides) {
  return matrix.ldlt().solve(right_sides);
}

Eigen::MatrixXd invert_symmetric(const Eigen::MatrixXd& matrix) {
  return solve_symmetric(matrix, Eigen::MatrixXd::Identity(matrix.rows(), matrix.cols()));
}

Eigen::MatrixXd compute_whitening(const Eigen::MatrixXd& covariance) {
  return covariance.llt().matrixL().solve(Eigen::MatrixXd::Identity(covariance.rows(), covariance.cols()));
}

}  // namespace eit
