#pragma once

#include <Eigen/Core>

/// Dense linear algebra in the widest vectors that the processor has. Eigen's own kernels are compiled for the baseline
/// instruction set, and take three to six times as long.
namespace eit {

using MatrixView = Eigen::Ref<const Eigen::MatrixXd>;

/// left * right
Eigen::MatrixXd multiply(const MatrixView& left, const MatrixView& right);

/// left^T * right
Eigen::MatrixXd multiply_transposed(const MatrixView& left, const MatrixView& right);

/// result += left * right
void add_product(const MatrixView& left, const MatrixView& right, Eigen::Ref<Eigen::MatrixXd> result);

/// Replaces the first `pivot_count` columns of a symmetric matrix by those of its Cholesky factor, and the rest by the
/// Schur complement. Only the lower triangle is input or output; the upper one is overwritten in part.
void eliminate_pivots(Eigen::MatrixXd& matrix, Eigen::Index pivot_count);

}  // namespace eit
