#pragma once

#include <Eigen/Core>

#include "recon/forward/forward_operator.h"

/// Fluorescence molecular tomography. Lengths are in millimetres, from the centre of the volume.
namespace eit::fluorescence {

/// A box of cubic voxels, counted with x fastest and z slowest.
struct Volume {
  Eigen::Array3i sides;  ///< Along x, y and z.
  double voxel_mm;

  [[nodiscard]] int voxels() const { return sides.prod(); }
  [[nodiscard]] Eigen::Vector3d sizes_mm() const { return sides.cast<double>() * voxel_mm; }
  [[nodiscard]] int voxel(const Eigen::Array3i& at) const { return at.x() + sides.x() * (at.y() + sides.y() * at.z()); }
  [[nodiscard]] bool holds(const Eigen::Array3i& at) const { return (at >= 0).all() && (at < sides).all(); }

  [[nodiscard]] Eigen::Array3i place(int voxel) const {
    return {voxel % sides.x(), voxel / sides.x() % sides.y(), voxel / (sides.x() * sides.y())};
  }
  [[nodiscard]] Eigen::Vector3d centre(const Eigen::Array3i& at) const {
    return (2 * at + 1 - sides).cast<double>() * (voxel_mm / 2);
  }
  [[nodiscard]] Eigen::Vector3d centre(int voxel) const { return centre(place(voxel)); }
  /// The place that a point lies in, which may be outside.
  [[nodiscard]] Eigen::Array3i place_of(const Eigen::Vector3d& point) const {
    return (point.array() / voxel_mm + sides.cast<double>() / 2).floor().cast<int>();
  }
};

/// y = W x, from the fluorescent yield of each voxel to the light that is measured.
struct System {
  Volume volume;
  RowMatrix light;  ///< [voxel, measurement]: the transpose of W. It is 0 for voxels outside the body.
};

}  // namespace eit::fluorescence
