#include "recon/forward/ellipsoid.h"

#include <array>
#include <cmath>
#include <numbers>

#include "recon/forward/electrode_model.h"
#include "recon/math/dense.h"

namespace eit {
namespace {

/// An insulating sphere's mirror image in the floor adds this to its horizontal dipole.
constexpr double kMirrorFactor = 1.04;
constexpr int kBallPointCount = 13;

/// The centre and an icosahedron's corners, with their weights: exact over the unit ball up to degree 5.
std::pair<Eigen::Vector3d, double> get_ball_point(int index) {
  if (index == kBallPointCount - 1) return {Eigen::Vector3d::Zero(), 4.0 / 25};
  Eigen::Vector3d point = Eigen::Vector3d::Zero();
  point[index / 4] = index % 2 == 0 ? 1 : -1;
  point[(index / 4 + 1) % 3] = index % 4 < 2 ? std::numbers::phi : -std::numbers::phi;
  return {point.normalized() * std::sqrt(5.0 / 7), 7.0 / 100};
}

}  // namespace

Eigen::Matrix2d Ellipsoid::compute_outline() const {
  const double elongation = parameters[kElongation], shear = parameters[kShear];
  const double size = std::hypot(elongation, shear) + 1e-12;
  // The exponential of the symmetric matrix that the three logarithms form.
  const Eigen::Matrix2d traceless{{elongation, shear}, {shear, -elongation}};
  return radius_mm * std::exp(parameters[kLogWidth]) *
         (std::cosh(size) * Eigen::Matrix2d::Identity() + std::sinh(size) / size * traceless);
}

Eigen::VectorXd compute_signature(const Ellipsoid& ellipsoid, const FieldTable& fields, const Sensor& sensor,
                                  const MeasurementTable& table) {
  const Ellipsoid::Parameters& values = ellipsoid.parameters;
  const double along_x = values[Ellipsoid::kAnisotropy], diagonal = values[Ellipsoid::kDiagonalAnisotropy];
  const Eigen::Matrix3d polarizability{
      {1 + along_x, diagonal, 0}, {diagonal, 1 - along_x, 0}, {0, 0, 1 + values[Ellipsoid::kVerticalAnisotropy]}};
  const Eigen::Matrix2d outline = ellipsoid.compute_outline();
  const double half_height_mm = ellipsoid.radius_mm * std::exp(values[Ellipsoid::kLogHeight]);
  Eigen::MatrixXd gradients(sensor.electrodes, 3 * kBallPointCount), dipoles(gradients.rows(), gradients.cols());
  for (int index = 0; index < kBallPointCount; ++index) {
    const auto [unit, weight] = get_ball_point(index);
    Eigen::Vector3d point_mm;
    point_mm << ellipsoid.get_center_mm() + outline * unit.head<2>(), half_height_mm * (1 + unit.z());
    gradients.middleCols<3>(3 * index) = fields.interpolate(point_mm * sensor.radii(1));
    dipoles.middleCols<3>(3 * index) = gradients.middleCols<3>(3 * index).lazyProduct(weight * polarizability);
  }
  const Eigen::MatrixXd impedance = multiply(gradients, dipoles.transpose());
  return -kMirrorFactor * std::pow(sensor.radii(1), 3) * measurements(impedance, table);
}

}  // namespace eit
