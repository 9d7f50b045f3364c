#pragma once

#include <Eigen/Core>

#include "recon/math/row_matrix.h"
#include "recon/nn/fused/planes.h"

/// Products with a `basis` of [mode, cell], whose mode count is padded, by the vectorised kernels.
namespace eit {

inline int pad_mode_count(Eigen::Index count) {
  return static_cast<int>(count + fused::kMaxLanes - 1) / fused::kMaxLanes * fused::kMaxLanes;
}

inline fused::Filter make_basis_filter(const RowMatrix& basis, Eigen::Index image_count) {
  return {1, static_cast<int>(basis.rows()), static_cast<int>(image_count), 0, static_cast<int>(basis.cols())};
}

/// basis * cells
inline Eigen::MatrixXf project_on_basis(const RowMatrix& basis, const Eigen::MatrixXf& cells) {
  Eigen::MatrixXf modes(basis.rows(), cells.cols());
  fused::project(make_basis_filter(basis, cells.cols()), basis.data(), cells.data(), modes.data());
  return modes;
}

/// basis^T * modes
inline Eigen::MatrixXf combine_basis(const RowMatrix& basis, const Eigen::MatrixXf& modes) {
  Eigen::MatrixXf cells(basis.cols(), modes.cols());
  fused::combine(make_basis_filter(basis, modes.cols()), basis.data(), modes.data(), cells.data());
  return cells;
}

}  // namespace eit
