#pragma once

#include "fluorescence/volume.h"

namespace eit::fluorescence {

/// The leading singular vectors of W, once its rows are scaled to one sum, which makes measurements about equally
/// noisy. Every method starts from it. In it, measurements are independent: modes(y) = right * (x / spread).
struct Spectrum {
  RowMatrix left;    ///< [mode, measurement], with the rows' scales and the inverse singular values in it.
  RowMatrix values;  ///< [1, mode], relative to the largest.
  RowMatrix right;   ///< [mode, voxel], orthonormal.
  RowMatrix spread;  ///< [1, voxel]: each column's scale; 0 outside the body.

  /// [case, mode]
  [[nodiscard]] RowMatrix modes(const RowMatrix& light) const;

  /// From 0 to 1, by mode: the share that least squares keeps under an L2 penalty of this weight.
  [[nodiscard]] Eigen::RowVectorXf kept(float penalty) const {
    return values.row(0).array().square() / (values.row(0).array().square() + penalty);
  }
};

/// Lifting depth divides each column by the root of its norm, so that deep voxels lose less to shallow ones.
Spectrum spectrum_of(const System& system, bool lift_depth = true);

}  // namespace eit::fluorescence
