#include "recon/forward/deformation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace eit {
namespace {

/// Over floor electrodes, the mesh below this fraction of the liquid's height does not follow the surface.
constexpr double kRigidFraction = 0.3;
/// A well's liquid is nowhere shallower than this fraction of its mean depth.
constexpr double kMinDepthFraction = 0.25;
/// The distance, in radii, over which an electrode's displacement decays towards the centre.
constexpr double kDisplacementRange = 0.25;

/// In radii.
double compute_surface_height(const Sensor& sensor, const Scene& scene, const Eigen::Vector2d& point) {
  const Imperfections& state = scene.imperfections;
  const double mean = scene.depth * sensor.radii(sensor.height_mm);
  // The lower bound keeps the Bessel functions finite in a large tank.
  const double length = std::max(sensor.radii(state.capillary_length_mm), 0.01);
  const double profile =
      std::cyl_bessel_i(0.0, point.norm() / length) / std::cyl_bessel_i(1.0, 1 / length) - 2 * length;
  const double height =
      mean + state.meniscus * length * profile + state.tilt_x_rad * point.x() + state.tilt_y_rad * point.y();
  return std::max(height, kMinDepthFraction * mean);
}

/// In radii.
struct Displacement {
  double tangential = 0;
  double normal = 0;
};

/// That of the nearest electrode, decaying to 0 midway to the next one and towards the centre.
Displacement interpolate_displacement(const Sensor& sensor, const Imperfections& state, const Eigen::Vector2d& point) {
  if (state.electrodes.empty()) return {};
  const double pitch = 2 * std::numbers::pi / sensor.electrodes;
  const double steps = (std::atan2(point.y(), point.x()) - sensor.electrode_angle_rad(0)) / pitch;
  const int index = static_cast<int>(std::lround(sensor.clockwise ? -steps : steps)) % sensor.electrodes;
  const ElectrodeState& electrode = state.electrodes[(index + sensor.electrodes) % sensor.electrodes];
  const double inner =
      sensor.floor_electrodes() ? sensor.radii(sensor.electrode_ring_mm - sensor.electrode_length_mm) / 2 : 1;
  const double gap = std::max(0.5 - sensor.radii(sensor.electrode_width_mm) / 2 / inner / pitch, 0.1);
  const double weight = std::min(1.0, (0.5 - std::abs(std::remainder(steps, 1))) / gap) *
                        std::clamp(1 + (point.norm() - inner) / std::min(kDisplacementRange, inner), 0.0, 1.0);
  return {weight * sensor.radii(electrode.tangential_offset_mm), weight * sensor.radii(electrode.normal_offset_mm)};
}

Eigen::Vector2d displace_node(const Sensor& sensor, const Eigen::Vector2d& point, Displacement displacement) {
  double radius = point.norm();
  if (radius == 0) return point;
  const double angle = std::atan2(point.y(), point.x()) + displacement.tangential / radius;
  if (sensor.floor_electrodes()) {
    // The wall stays where it is.
    const double outer = sensor.radii(sensor.electrode_ring_mm + sensor.electrode_length_mm) / 2;
    const double margin = std::max(1 - outer, 4 * std::abs(displacement.normal) + 1e-9);
    radius += displacement.normal * std::min(1.0, (1 - radius) / margin);
  }
  return radius * Eigen::Vector2d(std::cos(angle), std::sin(angle));
}

}  // namespace

Mesh deform_mesh(Mesh mesh, const Sensor& sensor, const Scene& scene) {
  mesh.node_heights.resize(mesh.levels.empty() ? 0 : std::ssize(mesh.plan.nodes), std::ssize(mesh.levels));
  for (int node = 0; node < std::ssize(mesh.plan.nodes); ++node) {
    Eigen::Vector2d& point = mesh.plan.nodes[node];
    const Displacement displacement = interpolate_displacement(sensor, scene.imperfections, point);
    point = displace_node(sensor, point, displacement);
    if (mesh.levels.empty()) continue;

    // Heights map piecewise linearly, through a knot at the tips of wall electrodes that stays submerged.
    const double top = mesh.levels.back(), surface = compute_surface_height(sensor, scene, point);
    const bool on_wall = mesh.electrode_layers > 0;
    const double knot = on_wall ? mesh.levels[mesh.electrode_layers] : kRigidFraction * top;
    const double free_knot = on_wall ? std::max(knot + displacement.normal, knot / 2) : knot;
    const double moved_knot = knot == top ? surface : std::min(free_knot, std::max(0.9, knot / top) * surface);
    for (int level = 0; level < std::ssize(mesh.levels); ++level) {
      const double z = mesh.levels[level];
      mesh.node_heights(node, level) =
          z <= knot ? z / knot * moved_knot : std::lerp(moved_knot, surface, (z - knot) / (top - knot));
    }
  }
  return mesh;
}

Eigen::MatrixXcd compute_contacts(const Sensor& sensor, const std::vector<double>& frequencies_hz, const Scene& scene,
                                  double resistive_contact) {
  const Imperfections& state = scene.imperfections;
  Eigen::MatrixXcd contacts =
      Eigen::MatrixXcd::Constant(sensor.electrodes, std::ssize(frequencies_hz), resistive_contact * scene.contact);
  for (Eigen::Index f = 0; f < contacts.cols(); ++f) {
    // Some files state no frequency, which reads as 0 Hz.
    const double ratio = frequencies_hz[f] > 0 ? frequencies_hz[f] / kPolarizationReferenceHz : 1;
    const std::complex<double> dispersion = std::pow(std::complex<double>(0, ratio), -state.polarization_exponent);
    for (Eigen::Index index = 0; index < std::ssize(state.electrodes); ++index) {
      const ElectrodeState& electrode = state.electrodes[index];
      contacts(index, f) += (electrode.film_mm + electrode.polarization_mm * dispersion) / sensor.electrode_width_mm;
    }
  }
  return contacts * scene.medium;
}

}  // namespace eit
