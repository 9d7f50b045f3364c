#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <vector>

#include "recon/forward/forward_operator.h"

namespace eit {

/// [measurement, channel]: the real parts at all frequencies, then the imaginary ones.
inline Eigen::MatrixXd split_parts(const Eigen::MatrixXcd& values) {
  Eigen::MatrixXd channels(values.rows(), 2 * values.cols());
  channels << values.real(), values.imag();
  return channels;
}

inline Eigen::MatrixXcd join_parts(const Eigen::MatrixXd& channels) {
  return channels.leftCols(channels.cols() / 2) + std::complex<double>(0, 1) * channels.rightCols(channels.cols() / 2);
}

/// [measurement, cell]: the Jacobian over square cells of `cell_size` pixels that tile the whole grid.
Eigen::MatrixXd sum_over_cells(const RowMatrix& jacobian, Grid grid, int cell_size);

/// Splits whitened measurements into three orthogonal parts. The *free* directions are nuisance parameters with a flat
/// prior. The subspace holds what a conductivity can cause besides. The rest, such as any breach of reciprocity, is
/// noise. Any thread may call.
class DataSubspace {
 public:
  struct Options {
    int max_rank = 256;
    double min_singular_ratio = 1e-5;
    /// Where the table has little redundancy, the weakest modes count as noise too: all beyond this fraction of the
    /// rows.
    double max_signal_fraction = 0.75;
  };

  /// `whitening` is from a function of noise_shape.h. The empty sensor's own pattern is free, which takes out the
  /// medium and each frequency's gain; `free_patterns`, [measurement, pattern], are further ones.
  DataSubspace(const ForwardOperator& model, Grid grid, const std::vector<int>& rows,
               const Eigen::SparseMatrix<double>& whitening, const Eigen::MatrixXd& free_patterns,
               const Options& options);

  /// With proportional errors, and no further free pattern.
  DataSubspace(const ForwardOperator& model, Grid grid, const std::vector<int>& rows);

  [[nodiscard]] Eigen::Index get_rank() const { return projection_.rows(); }
  /// measurement_weights(), and 0 for those not in `rows`.
  [[nodiscard]] const Eigen::VectorXd& get_weights() const { return weights_; }
  /// [coordinate, measurement]. Noise of level s has a standard deviation of s in each coordinate.
  [[nodiscard]] const Eigen::MatrixXd& get_projection() const { return projection_; }
  [[nodiscard]] Eigen::MatrixXd project(const Eigen::MatrixXd& values) const;
  /// Measurements whose projection is `coordinates`. Every measurement must be in `rows`.
  [[nodiscard]] Eigen::MatrixXd lift(const Eigen::MatrixXd& coordinates) const;

  /// The noise level of each column: the root mean square of its whitened part that no image can cause.
  [[nodiscard]] Eigen::VectorXd estimate_noise(const Eigen::MatrixXd& values) const;
  [[nodiscard]] int get_noise_dof() const { return noise_dof_; }

 private:
  Eigen::VectorXd weights_;
  Eigen::SparseMatrix<double> whitening_;
  Eigen::MatrixXd modes_;  ///< [whitened measurement, coordinate]
  Eigen::MatrixXd projection_;
  Eigen::MatrixXd signal_basis_;  ///< [measurement, direction]: orthonormal; the free directions and the strong modes.
  int noise_dof_;
};

}  // namespace eit
