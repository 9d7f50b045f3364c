#include "recon/forward/mesh.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace eit {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kTiny = 1e-9;
/// Breaks in the mesh that are closer than this, in radii, count as one.
constexpr double kSliver = 1e-3;

/// Points from the first break to the last, through the others, spaced as `size` asks.
std::vector<double> divide(std::vector<double> breaks, const std::function<double(double)>& size) {
  constexpr int kSteps = 256;
  std::ranges::sort(breaks);
  std::vector<double> points{breaks.front()};
  for (const double to : breaks) {
    const double from = points.back();
    if (to - from < kTiny) continue;
    const double step = (to - from) / kSteps;
    std::array<double, kSteps + 1> count{};
    for (int i = 0; i < kSteps; ++i) count[i + 1] = count[i] + step / size(from + (i + 0.5) * step);
    const int pieces = std::max(1, static_cast<int>(std::lround(count.back())));
    for (int piece = 1, i = 0; piece < pieces; ++piece) {
      const double wanted = count.back() * piece / pieces;
      while (count[i + 1] < wanted) ++i;
      points.push_back(from + step * (i + (wanted - count[i]) / (count[i + 1] - count[i])));
    }
    points.push_back(to);
  }
  return points;
}

/// The ring that the electrodes lie in, and the element sizes around it. Angles count from an electrode's centre.
class Band {
 public:
  Band(const Sensor& sensor, const Resolution& resolution)
      : resolution_(resolution),
        electrodes_(sensor.electrodes),
        pitch_(kTurn / sensor.electrodes),
        width_(sensor.radii(sensor.electrode_width_mm)),
        half_angle_(width_ / 2) {
    if (!sensor.floor_electrodes()) return;
    inner_ = sensor.radii(sensor.electrode_ring_mm - sensor.electrode_length_mm) / 2;
    outer_ = sensor.radii(sensor.electrode_ring_mm + sensor.electrode_length_mm) / 2;
    if (outer_ > 1 - kSliver) outer_ = 1;
    half_angle_ = std::asin(width_ / (inner_ + outer_));
  }

  /// The element size at a distance from an electrode's edge.
  [[nodiscard]] double size(double distance) const {
    // Narrower electrodes act nearly as points, and a finer mesh would only cost time and memory.
    const double width = std::max(width_, 0.07);
    return std::min(resolution_.edge * width, resolution_.core) + resolution_.growth * distance;
  }

  [[nodiscard]] std::vector<double> radii() const {
    return divide({0, inner_, outer_, 1}, [&](double radius) {
      return kRowHeight * across(std::min(std::abs(radius - inner_), std::abs(radius - outer_)));
    });
  }

  /// Of a ring's nodes, ascending from half a pitch before the first electrode, before bend().
  [[nodiscard]] std::vector<double> angles(double radius, bool staggered) const {
    const double away = distance(radius);
    const auto spacing = [&](double angle) {
      return across(std::hypot(away, radius * (std::abs(angle) - half_angle_))) / radius;
    };
    std::vector<double> angles;
    if (away > 0 && spacing(pitch_ / 2) < 1.3 * spacing(half_angle_)) {
      int count = std::max(6, static_cast<int>(std::lround(kTurn / spacing(half_angle_ / 2))));
      // Where it costs little, let every electrode see the same mesh.
      if (count > 2 * electrodes_) count = (count + electrodes_ / 2) / electrodes_ * electrodes_;
      for (int i = 0; i < count; ++i) angles.push_back((i + (staggered ? 0.5 : 0)) * kTurn / count - pitch_ / 2);
      return angles;
    }
    const std::vector<double> sector = away > 0 ? divide({-pitch_ / 2, pitch_ / 2}, spacing)
                                                : divide({-pitch_ / 2, -half_angle_, half_angle_, pitch_ / 2}, spacing);
    for (int electrode = 0; electrode < electrodes_; ++electrode) {
      for (std::size_t i = 0; i + 1 < sector.size(); ++i) angles.push_back(sector[i] + electrode * pitch_);
    }
    return angles;
  }

  /// Counts counter-clockwise.
  [[nodiscard]] int electrode_at(double radius, double angle) const {
    const bool on = distance(radius) == 0 && std::abs(std::remainder(angle, pitch_)) < half_angle_ + kTiny;
    return on ? static_cast<int>(std::lround(angle / pitch_)) : kNoElectrode;
  }

  /// Moves a node along its ring, so that a floor electrode has parallel sides and not radial ones.
  [[nodiscard]] double bend(double radius, double angle) const {
    if (inner_ == outer_) return angle;
    const double shift = std::asin(width_ / 2 / std::clamp(radius, inner_, outer_)) - half_angle_;
    const double off = std::remainder(angle, pitch_);
    const double share =
        std::min(std::abs(off) / half_angle_, (pitch_ / 2 - std::abs(off)) / (pitch_ / 2 - half_angle_));
    return angle + shift * std::copysign(share, off) * std::max(0.0, 1 - distance(radius) / width_);
  }

 private:
  static constexpr double kRowHeight = std::numbers::sqrt3 / 2;

  [[nodiscard]] double distance(double radius) const { return std::max({0.0, inner_ - radius, radius - outer_}); }
  [[nodiscard]] double across(double distance) const { return std::min(size(distance), resolution_.core); }

  Resolution resolution_;
  int electrodes_;
  double pitch_;
  double width_;
  double half_angle_;
  double inner_ = 1;
  double outer_ = 1;
};

struct Ring {
  int first_node;
  std::vector<double> angles;

  [[nodiscard]] int size() const { return static_cast<int>(angles.size()); }
  [[nodiscard]] int node(int i) const { return first_node + i % size(); }
  /// The angle of the middle of the side that starts at node `i`.
  [[nodiscard]] double side(int i) const {
    return (angles[i] + (i + 1 < size() ? angles[i + 1] : angles[0] + kTurn)) / 2;
  }
};

/// Fills the space between two rings with one triangle for each of their sides, taken in order of angle.
void join(const Ring& inner, const Ring& outer, TriangleMesh& plan) {
  const int inner_sides = inner.size() > 1 ? inner.size() : 0;
  for (int i = 0, o = 0; i < inner_sides || o < outer.size();) {
    if (o == outer.size() || (i < inner_sides && inner.side(i) < outer.side(o) - kTiny)) {
      plan.elements.push_back({inner.node(i), outer.node(o), inner.node(i + 1)});
      ++i;
    } else {
      plan.elements.push_back({inner.node(i), outer.node(o), outer.node(o + 1)});
      ++o;
    }
  }
}

TriangleMesh triangulate(const Sensor& sensor, const Band& band) {
  TriangleMesh plan{{Eigen::Vector2d::Zero()}, {kNoElectrode}, {}};
  Ring inner{0, {0}};
  const std::vector<double> radii = band.radii();
  for (std::size_t k = 1; k < radii.size(); ++k) {
    Ring ring{static_cast<int>(plan.nodes.size()), band.angles(radii[k], k % 2 == 1)};
    for (const double angle : ring.angles) {
      const double direction = sensor.electrode_angle_rad(0) + band.bend(radii[k], angle);
      plan.nodes.emplace_back(radii[k] * std::cos(direction), radii[k] * std::sin(direction));
      const int electrode = band.electrode_at(radii[k], angle);
      plan.electrode.push_back(sensor.clockwise && electrode > 0 ? sensor.electrodes - electrode : electrode);
    }
    join(inner, ring, plan);
    inner = std::move(ring);
  }
  return plan;
}

}  // namespace

Mesh::Mesh(double height, double element_size) : plan{{Eigen::Vector2d::Zero()}, {}, {}} {
  const int rings = static_cast<int>(std::ceil(1 / element_size));
  Ring inner{0, {0}};
  for (int k = 1; k <= rings; ++k) {
    Ring ring{static_cast<int>(plan.nodes.size()), {}};
    for (int i = 0; i < 6 * k; ++i) {
      const double angle = ring.angles.emplace_back(kTurn * i / (6 * k));
      plan.nodes.emplace_back(std::cos(angle) * k / rings, std::sin(angle) * k / rings);
    }
    join(inner, ring, plan);
    inner = std::move(ring);
  }
  plan.electrode.assign(plan.nodes.size(), kNoElectrode);
  levels = divide({0, height}, [&](double) { return element_size; });
}

Mesh::Mesh(const Sensor& sensor, const Resolution& resolution)
    : electrodes(sensor.electrodes), electrode_width(sensor.radii(sensor.electrode_width_mm)) {
  const Band band(sensor, resolution);
  plan = triangulate(sensor, band);
  if (sensor.shape == Sensor::Shape::kDisc) return;

  const double height = sensor.radii(sensor.height_mm);
  const auto snapped = [&](double level) { return level > height - kSliver ? height : level; };
  const double layer = snapped(sensor.radii(sensor.layer_mm));
  const double reach = sensor.floor_electrodes() ? 0 : snapped(sensor.radii(sensor.electrode_length_mm));
  levels = divide({0, reach, layer, height}, [&](double z) {
    // The count of layers is bounded, because the cost grows with its cube.
    const double largest = resolution.rise * std::max(1.0, 2 * layer) + resolution.growth * std::max(0.0, z - layer);
    // The longer a wall electrode, the less its tip matters.
    return reach == height ? largest : std::min(largest, band.size(std::abs(z - reach)) + reach / 10);
  });
  const auto layers_below = [&](double z) { return std::ranges::lower_bound(levels, z - kTiny) - levels.begin(); };
  imaged_layers = layers_below(layer);
  electrode_layers = layers_below(reach);
}

}  // namespace eit
