#include "recon/preprocess/data_subspace.h"

#include <algorithm>
#include <cmath>

#include "recon/math/dense.h"
#include "recon/math/svd.h"
#include "recon/preprocess/noise_shape.h"

namespace eit {

Eigen::MatrixXd sum_over_cells(const RowMatrix& jacobian, Grid grid, int cell_size) {
  const int across = grid.size / cell_size;
  const std::vector<int> pixels = grid.inside_pixels();
  Eigen::MatrixXd cells = Eigen::MatrixXd::Zero(jacobian.rows(), across * across);
  constexpr Eigen::Index kBlockRows = 16;  // The two matrices' storage orders differ.
  for (Eigen::Index first = 0; first < jacobian.rows(); first += kBlockRows) {
    const Eigen::Index count = std::min(kBlockRows, jacobian.rows() - first);
    for (Eigen::Index index = 0; index < jacobian.cols(); ++index) {
      const int row = pixels[index] / grid.size, column = pixels[index] % grid.size;
      cells.col(row / cell_size * across + column / cell_size).segment(first, count) +=
          jacobian.col(index).segment(first, count).cast<double>();
    }
  }
  return cells;
}

DataSubspace::DataSubspace(const ForwardOperator& model, Grid grid, const std::vector<int>& rows,
                           const Eigen::SparseMatrix<double>& whitening, const Eigen::MatrixXd& free_patterns,
                           const Options& options)
    : weights_(Eigen::VectorXd::Zero(model.uniform().size())), whitening_(whitening) {
  constexpr int kCellsAcross = 32;
  weights_(rows) = measurement_weights(model.uniform())(rows);
  Eigen::MatrixXd patterns(weights_.size(), 1 + free_patterns.cols());
  patterns.col(0) = model.uniform();
  if (free_patterns.size() > 0) patterns.rightCols(free_patterns.cols()) = free_patterns;
  const Eigen::MatrixXd free = orthonormalize(whitening_ * patterns);

  Eigen::MatrixXd jacobian =
      whitening_ * sum_over_cells(model.sensitivity(), grid, std::max(1, grid.size / kCellsAcross));
  jacobian -= multiply(free, multiply_transposed(free, jacobian));
  modes_ = compute_truncated_svd(jacobian, options.max_rank, options.min_singular_ratio).left;
  projection_ = (whitening_.transpose() * modes_).transpose();

  const auto max_signal_count = static_cast<Eigen::Index>(options.max_signal_fraction * std::ssize(rows));
  const Eigen::Index strong_count = std::clamp<Eigen::Index>(max_signal_count - free.cols(), 0, modes_.cols());
  signal_basis_.resize(weights_.size(), free.cols() + strong_count);
  signal_basis_ << free, modes_.leftCols(strong_count);
  noise_dof_ = std::max(1, static_cast<int>(std::ssize(rows) - signal_basis_.cols()));
}

DataSubspace::DataSubspace(const ForwardOperator& model, Grid grid, const std::vector<int>& rows)
    : DataSubspace(model, grid, rows, whiten_proportional_errors(model.uniform(), rows), {}, {}) {}

Eigen::MatrixXd DataSubspace::project(const Eigen::MatrixXd& values) const { return multiply(projection_, values); }

Eigen::MatrixXd DataSubspace::lift(const Eigen::MatrixXd& coordinates) const {
  Eigen::MatrixXd values = modes_ * coordinates;
  whitening_.triangularView<Eigen::Lower>().solveInPlace(values);
  return values;
}

Eigen::VectorXd DataSubspace::estimate_noise(const Eigen::MatrixXd& values) const {
  // Single-precision input resolves no less.
  constexpr double kMinNoise = 3e-7;
  const Eigen::MatrixXd weighted = whitening_ * values;
  const Eigen::MatrixXd signal = multiply_transposed(signal_basis_, weighted);
  const Eigen::ArrayXd energy = weighted.colwise().squaredNorm() - signal.colwise().squaredNorm();
  return (energy / noise_dof_).max(kMinNoise * kMinNoise).sqrt();
}

}  // namespace eit
