#pragma once

#include <Eigen/Core>

#include "protocol/types/sensor.h"
#include "recon/forward/mesh.h"

namespace eit {

/// The gradient of each electrode's unit-current potential in a rotationally symmetric well, on a cylindrical grid. One
/// sector is stored, and the others follow by rotation. Lengths are in radii. Any thread may call.
class FieldTable {
 public:
  /// [electrode, component]
  using Gradients = Eigen::Matrix<double, Eigen::Dynamic, 3>;

  /// `values` are from sample_fields(), or a linear combination of such.
  FieldTable(const Sensor& sensor, Eigen::VectorXf values);

  /// `potentials` is [unknown, electrode] on `mesh`, which has node heights.
  static Eigen::VectorXf sample_fields(const Sensor& sensor, const Mesh& mesh, const Eigen::MatrixXd& potentials);

  /// Cartesian. A point beyond the grid gets the value of the nearest one on it.
  [[nodiscard]] Gradients interpolate(const Eigen::Vector3d& point) const;

 private:
  /// Heights are quadratic in their index, since the fields vary fastest at the floor.
  struct Axes {
    explicit Axes(const Sensor& sensor);

    static constexpr int kRadiusCount = 41;
    static constexpr int kHeightCount = 9;

    [[nodiscard]] Eigen::Index get_offset(int radius, int angle, int height) const {
      return ((Eigen::Index{radius} * angle_count + angle) * kHeightCount + height) * 3 * electrode_count;
    }

    int electrode_count;
    int angle_count;  ///< In one sector, with both of its edges.
    double first_angle_rad;
    double pitch_rad;  ///< Negative for clockwise numbering.
    double top;
  };

  Axes axes_;
  Eigen::VectorXf values_;  ///< [radius, angle, height, cylindrical component, electrode]
};

}  // namespace eit
