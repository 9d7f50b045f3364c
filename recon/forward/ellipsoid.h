#pragma once

#include <Eigen/Core>

#include "protocol/types/frame_set.h"
#include "protocol/types/sensor.h"
#include "recon/forward/field_table.h"

namespace eit {

/// A compact object on a well's floor, as a sphere and its deviations from one.
struct Ellipsoid {
  enum Parameter {
    kX,  ///< In mm.
    kY,
    kLogWidth,  ///< These four scale the sphere's extent.
    kLogHeight,
    kElongation,  ///< Along x, and along the diagonal.
    kShear,
    kAnisotropy,  ///< These three change its polarisability: along x, along the diagonal, and upwards.
    kDiagonalAnisotropy,
    kVerticalAnisotropy,
    kParameterCount,
  };
  using Parameters = Eigen::Vector<double, kParameterCount>;

  Parameters parameters = Parameters::Zero();
  double radius_mm = 0.25;

  [[nodiscard]] Eigen::Vector2d get_center_mm() const { return parameters.head<2>(); }
  /// Takes the unit disc to the outline seen from above, in mm.
  [[nodiscard]] Eigen::Matrix2d compute_outline() const;

  static void serialize(auto& self, auto& archive) { archive(self.parameters, self.radius_mm); }
};

/// The change of each measurement for a moment of 1 mm^3, which is the volume times 3 (s - 1) / (s + 2):
///
///     -mirror_factor * mean over the ellipsoid of (grad u_drive)^T P (grad u_sense),
///
/// where P is the polarisability's shape. For a sphere this is exact in the dipole term, and within a tenth in the
/// next.
Eigen::VectorXd compute_signature(const Ellipsoid& ellipsoid, const FieldTable& fields, const Sensor& sensor,
                                  const MeasurementTable& table);

}  // namespace eit
