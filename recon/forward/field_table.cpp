#include "recon/forward/field_table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "recon/forward/elements.h"

namespace eit {
namespace {

/// The index of the grid interval that holds `position`, and the fraction of it.
std::pair<int, double> locate_interval(double position, int point_count) {
  const double bounded = std::clamp(position, 0.0, point_count - 1.0);
  const int index = std::min(static_cast<int>(bounded), point_count - 2);
  return {index, bounded - index};
}

/// From Cartesian to cylindrical components, for row vectors.
Eigen::Matrix3d make_rotation(double angle_rad) {
  const double cosine = std::cos(angle_rad), sine = std::sin(angle_rad);
  return Eigen::Matrix3d{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}};
}

/// [3 * electrode count, unknown]: the mean of the adjacent elements' gradients, which is an order more accurate than
/// any one of them.
Eigen::MatrixXd recover_gradients(const Mesh& mesh, const Eigen::MatrixXd& potentials) {
  const Eigen::Index electrode_count = potentials.cols();
  Eigen::MatrixXd gradients = Eigen::MatrixXd::Zero(3 * electrode_count, count_unknowns(mesh));
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(gradients.cols());
  for_each_sample(mesh, mesh.layers(), [&]<int Count, int Unknowns>(const Samples<Count, Unknowns>& prism) {
    if constexpr (Unknowns == 6) {
      const Eigen::Matrix<double, Eigen::Dynamic, 6> values =
          potentials(prism.unknowns, Eigen::placeholders::all).transpose();
      for (int corner = 0; corner < 6; ++corner) {
        // Samples are scaled by the root of their volume, and so is the vertical difference over the thickness.
        const int node = prism.unknowns[corner % 3] % std::ssize(mesh.plan.nodes);
        const int layer = prism.unknowns[0] / std::ssize(mesh.plan.nodes);
        const double thickness = mesh.get_height(layer + 1, node) - mesh.get_height(layer, node);
        const double scale = prism.weights(3 * corner + 2, 3 + corner % 3) * thickness;
        // The nearer element weighs more, which is exact for a parabola.
        const double weight = 1 / (scale * thickness);
        gradients.col(prism.unknowns[corner]).reshaped(electrode_count, 3) +=
            values.lazyProduct(prism.weights.template middleRows<3>(3 * corner).transpose()) * (weight / scale);
        weights[prism.unknowns[corner]] += weight;
      }
    }
  });
  // No current crosses the floor, except at an electrode.
  for (int node = 0; node < std::ssize(mesh.plan.nodes); ++node) {
    if (mesh.plan.electrode[node] == kNoElectrode) gradients.col(node).tail(electrode_count).setZero();
  }
  return gradients * weights.cwiseInverse().asDiagonal();
}

/// The corners of the triangle that holds `point`, or is nearest to holding it, and its barycentric coordinates.
std::pair<std::array<int, 3>, Eigen::Vector3d> locate_triangle(const TriangleMesh& plan, const Eigen::Vector2d& point) {
  std::pair<std::array<int, 3>, Eigen::Vector3d> best{{}, Eigen::Vector3d::Constant(-1e9)};
  for (const std::array<int, 3>& corners : plan.elements) {
    const Eigen::Vector2d along = sides_of(plan, corners).inverse() * (point - plan.nodes[corners[0]]);
    const Eigen::Vector3d coordinates(1 - along.sum(), along[0], along[1]);
    if (coordinates.minCoeff() > best.second.minCoeff()) best = {corners, coordinates};
    if (coordinates.minCoeff() >= 0) break;
  }
  return best;
}

}  // namespace

FieldTable::Axes::Axes(const Sensor& sensor)
    : electrode_count(sensor.electrodes),
      angle_count(std::max(3, 192 / sensor.electrodes) + 1),
      first_angle_rad(sensor.electrode_angle_rad(0)),
      pitch_rad(sensor.electrode_angle_rad(1) - first_angle_rad),
      top(std::min(sensor.radii(sensor.height_mm), 0.5)) {}

FieldTable::FieldTable(const Sensor& sensor, Eigen::VectorXf values) : axes_(sensor), values_(std::move(values)) {}

Eigen::VectorXf FieldTable::sample_fields(const Sensor& sensor, const Mesh& mesh, const Eigen::MatrixXd& potentials) {
  const Axes axes(sensor);
  const Eigen::MatrixXd gradients = recover_gradients(mesh, potentials);
  Eigen::VectorXf values(axes.get_offset(Axes::kRadiusCount, 0, 0));
  for (int radius = 0; radius < Axes::kRadiusCount; ++radius) {
    for (int angle = 0; angle < axes.angle_count; ++angle) {
      const double angle_rad = axes.first_angle_rad + axes.pitch_rad * angle / (axes.angle_count - 1);
      const Eigen::Vector2d direction(std::cos(angle_rad), std::sin(angle_rad));
      const auto [corners, coordinates] = locate_triangle(mesh.plan, direction * radius / (Axes::kRadiusCount - 1));
      const Eigen::VectorXd levels = mesh.node_heights(corners, Eigen::placeholders::all).transpose() * coordinates;
      for (int height = 0, layer = 0; height < Axes::kHeightCount; ++height) {
        const double z = axes.top * std::pow(height / (Axes::kHeightCount - 1.0), 2);
        while (layer + 1 < mesh.layers() && levels[layer + 1] < z) ++layer;
        const double fraction = std::min(1.0, (z - levels[layer]) / (levels[layer + 1] - levels[layer]));
        const auto get_level = [&](int level) -> Eigen::VectorXd {
          return gradients(Eigen::placeholders::all, unknowns(mesh, level, corners)) * coordinates;
        };
        const Eigen::VectorXd cartesian = (1 - fraction) * get_level(layer) + fraction * get_level(layer + 1);
        const Gradients cylindrical = cartesian.reshaped(axes.electrode_count, 3) * make_rotation(angle_rad);
        values.segment(axes.get_offset(radius, angle, height), cylindrical.size()) =
            cylindrical.reshaped().cast<float>();
      }
    }
  }
  return values;
}

FieldTable::Gradients FieldTable::interpolate(const Eigen::Vector3d& point) const {
  const int count = axes_.electrode_count;
  const double angle_rad = std::atan2(point.y(), point.x());
  const double sectors = (angle_rad - axes_.first_angle_rad) / axes_.pitch_rad;
  const int shift = (static_cast<int>(std::floor(sectors)) % count + count) % count;
  const auto [radius, r] = locate_interval(point.head<2>().norm() * (Axes::kRadiusCount - 1), Axes::kRadiusCount);
  const auto [angle, a] = locate_interval((sectors - std::floor(sectors)) * (axes_.angle_count - 1), axes_.angle_count);
  // Linear in the height itself, not in its index.
  const double squared_index = std::clamp(point.z() / axes_.top, 0.0, 1.0) * std::pow(Axes::kHeightCount - 1, 2);
  const int height = locate_interval(std::sqrt(squared_index), Axes::kHeightCount).first;
  const double h = (squared_index - height * height) / (2 * height + 1);

  Eigen::VectorXf sum = Eigen::VectorXf::Zero(3 * count);
  for (int corner = 0; corner < 8; ++corner) {
    const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
    const auto weight = static_cast<float>((i == 1 ? r : 1 - r) * (j == 1 ? a : 1 - a) * (k == 1 ? h : 1 - h));
    sum += weight * values_.segment(axes_.get_offset(radius + i, angle + j, height + k), sum.size());
  }
  const Eigen::Matrix3d rotation = make_rotation(-angle_rad);
  Gradients gradients(count, 3);
  for (int electrode = 0; electrode < count; ++electrode) {
    const int own = electrode - shift + (electrode < shift ? count : 0);
    const double radial = sum[own], tangential = sum[count + own];
    gradients(electrode, 0) = radial * rotation(0, 0) + tangential * rotation(1, 0);
    gradients(electrode, 1) = radial * rotation(0, 1) + tangential * rotation(1, 1);
    gradients(electrode, 2) = sum[2 * count + own];
  }
  return gradients;
}

}  // namespace eit
