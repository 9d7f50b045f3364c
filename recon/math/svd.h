#pragma once

#include <Eigen/Core>

namespace eit {

struct SingularVectors {
  Eigen::MatrixXd left;    ///< [row, mode]
  Eigen::VectorXd values;  ///< Descending.
  Eigen::MatrixXd right;   ///< [mode, column]
};

/// At most `max_rank` modes, down to `min_ratio` times the largest singular value; `min_ratio` is at least 1e-7. A
/// matrix much larger than `max_rank` is first reduced by a seeded random sketch, which needs a decaying spectrum.
SingularVectors compute_truncated_svd(const Eigen::MatrixXd& matrix, int max_rank, double min_ratio);

/// Orthonormal columns that span those of `matrix`, which must be independent.
Eigen::MatrixXd orthonormalize(const Eigen::MatrixXd& matrix);

}  // namespace eit
