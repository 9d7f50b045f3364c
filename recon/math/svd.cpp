#include "recon/math/svd.h"

#include <Eigen/QR>
#include <algorithm>

#include "recon/math/dense.h"
#include "recon/math/random_generator.h"
#include "recon/math/symmetric.h"

namespace eit {
namespace {

/// The Gram matrix decomposes several times faster than the matrix, and doubles have the digits for it.
SingularVectors decompose_gram_matrix(const Eigen::MatrixXd& matrix, int max_rank, double min_ratio) {
  const auto [squares, vectors] = decompose_symmetric(multiply(matrix, matrix.transpose()));
  const Eigen::VectorXd values = squares.reverse().cwiseMax(0).cwiseSqrt();
  const Eigen::Index rank = std::min<Eigen::Index>(max_rank, (values.array() > min_ratio * values[0]).count());
  SingularVectors svd{vectors.rightCols(rank).rowwise().reverse(), values.head(rank)};
  svd.right = multiply_transposed(svd.left * svd.values.cwiseInverse().asDiagonal(), matrix);
  return svd;
}

}  // namespace

Eigen::MatrixXd orthonormalize(const Eigen::MatrixXd& matrix) {
  return matrix.householderQr().householderQ() * Eigen::MatrixXd::Identity(matrix.rows(), matrix.cols());
}

SingularVectors compute_truncated_svd(const Eigen::MatrixXd& matrix, int max_rank, double min_ratio) {
  const int sketch_size = max_rank + max_rank / 4;
  if (matrix.rows() <= sketch_size) return decompose_gram_matrix(matrix, max_rank, min_ratio);
  Eigen::MatrixXd range;
  if (matrix.cols() <= sketch_size) {
    range = orthonormalize(matrix);
  } else {
    RandomGenerator random(RandomGenerator::Use::kSketch, 0);
    Eigen::MatrixXd sketch(matrix.cols(), sketch_size);
    for (double& value : sketch.reshaped()) value = random.draw_normal();
    range = orthonormalize(multiply(matrix, sketch));
  }
  SingularVectors svd = decompose_gram_matrix(multiply_transposed(range, matrix), max_rank, min_ratio);
  svd.left = multiply(range, svd.left);
  return svd;
}

}  // namespace eit
