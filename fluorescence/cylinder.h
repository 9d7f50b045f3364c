#pragma once

#include "fluorescence/diffusion.h"
#include "fluorescence/phantom.h"
#include "fluorescence/volume.h"

namespace eit::fluorescence {

/// The paper's experiment: a cylinder is lit at half height and seen from the far side, in views 15 degrees apart.
/// Measurements count [view, row, column]; rows go up, and views and columns counter-clockwise. The first view is lit
/// from +x. Any thread may call.
class Cylinder {
 public:
  static constexpr double kRadiusMm = 15;
  static constexpr double kHeightMm = 15;
  static constexpr int kViews = 24;
  static constexpr int kRows = 8;
  static constexpr int kColumns = 21;  ///< 7.5 degrees apart.
  static constexpr int kMeasurements = kViews * kRows * kColumns;

  /// Element sizes: that of W, and the finer one that phantoms for testing are measured on.
  static constexpr double kCoarseMm = 1;
  static constexpr double kFineMm = 0.625;

  Cylinder(const Optics& optics, double element_mm);

  static Volume volume() { return {{32, 32, 16}, kHeightMm / 16}; }

  /// The flux through the surface at each detector, from a unit of yield times volume at one point.
  [[nodiscard]] Eigen::RowVectorXf light_from(const Eigen::Vector3d& point) const;

  /// Integrates over voxels of half the size of volume()'s.
  [[nodiscard]] Eigen::RowVectorXf measure(const Phantom& phantom) const;

  [[nodiscard]] System system() const;

 private:
  Optics optics_;
  Diffusion diffusion_;
  Eigen::MatrixXd fields_;  ///< Of a column of detectors at +x, and then of the source there.
};

}  // namespace eit::fluorescence
