#include "recon/forward/pixel_model.h"

#include <algorithm>
#include <cmath>

#include "recon/math/parallel.h"

namespace eit {
namespace {

/// A triangle, or what four straight cuts leave of it.
struct Polygon {
  std::array<Eigen::Vector2d, 8> corners;
  int count = 0;

  /// The part between `low` and `low + 1` along an axis.
  [[nodiscard]] Polygon strip(int axis, int low) const { return clipped(axis, low, 1).clipped(axis, low + 1, -1); }

  [[nodiscard]] Polygon clipped(int axis, double limit, double side) const {
    Polygon result;
    for (int i = 0; i < count; ++i) {
      const Eigen::Vector2d& from = corners[i];
      const Eigen::Vector2d& to = corners[(i + 1) % count];
      const double a = side * (from[axis] - limit);
      const double b = side * (to[axis] - limit);
      if (a >= 0) result.corners[result.count++] = from;
      if (a * b < 0) result.corners[result.count++] = from + (to - from) * (a / (a - b));
    }
    return result;
  }

  [[nodiscard]] double area() const {
    double twice = 0;
    for (int i = 2; i < count; ++i) {
      const Eigen::Vector2d a = corners[i - 1] - corners[0];
      const Eigen::Vector2d b = corners[i] - corners[0];
      twice += a.x() * b.y() - a.y() * b.x();
    }
    return std::abs(twice) / 2;
  }

  /// The first and last strips that it reaches into, of `size`.
  [[nodiscard]] std::pair<int, int> strips(int axis, int size) const {
    int first = size - 1;
    int last = 0;
    for (int i = 0; i < count; ++i) {
      const int strip = std::clamp(static_cast<int>(corners[i][axis]), 0, size - 1);
      first = std::min(first, strip);
      last = std::max(last, strip);
    }
    return {first, last};
  }
};

}  // namespace

std::vector<int> nearest_inside(Grid grid) {
  const std::vector<int> inside = grid.inside_pixels();
  std::vector<int> nearest;
  for (int square = 0; square < grid.size * grid.size; ++square) {
    int row = square / grid.size;
    int column = square % grid.size;
    while (!grid.inside(row, column)) {
      int& further = std::abs(grid.y(row)) > std::abs(grid.x(column)) ? row : column;
      further += 2 * further < grid.size ? 1 : -1;
    }
    nearest.push_back(static_cast<int>(std::ranges::lower_bound(inside, row * grid.size + column) - inside.begin()));
  }
  return nearest;
}

PixelModel::PixelModel(const Sensor& sensor, const Resolution& resolution, MeasurementTable table, Grid grid)
    : PixelModel(Mesh(sensor, resolution), std::move(table), grid) {}

PixelModel::PixelModel(Mesh mesh, MeasurementTable table, Grid grid)
    : model_(std::move(mesh)), table_(std::move(table)), pixels_(static_cast<int>(grid.inside_pixels().size())) {
  const TriangleMesh& plan = model_.mesh().plan;
  const std::vector<int> nearest = nearest_inside(grid);
  for (int index = 0; index < std::ssize(plan.elements); ++index) {
    Polygon triangle;  // In columns and rows.
    for (const int node : plan.elements[index]) {
      const Eigen::Vector2d& place = plan.nodes[node];
      triangle.corners[triangle.count++] = Eigen::Vector2d(1 + place.x(), 1 - place.y()) * (grid.size / 2.0);
    }
    const double area = triangle.area();
    for (auto [row, last_row] = triangle.strips(1, grid.size); row <= last_row; ++row) {
      const Polygon strip = triangle.strip(1, row);
      for (auto [column, last] = strip.strips(0, grid.size); column <= last; ++column) {
        const auto share = static_cast<float>(strip.strip(0, column).area() / area);
        if (share > 0) overlaps_.push_back({index, nearest[row * grid.size + column], share});
      }
    }
  }
}

Eigen::VectorXd PixelModel::uniform(double contact) const { return solve(Eigen::VectorXf::Zero(pixels_), contact); }

Eigen::VectorXd PixelModel::solve(const Eigen::VectorXf& pixels, double contact) const {
  const Mesh& mesh = model_.mesh();
  Eigen::VectorXd mixed = Eigen::VectorXd::Zero(mesh.triangles());
  for (const auto& [triangle, pixel, share] : overlaps_) mixed[triangle] += share * pixels[pixel];
  for (double& value : mixed) value = conductivity_of(value);
  Eigen::VectorXd cells = Eigen::VectorXd::Ones(mesh.cells());
  for (int layer = 0; layer < mesh.imaged_layers; ++layer) cells.segment(layer * mixed.size(), mixed.size()) = mixed;
  return measurements(model_.impedance(cells, contact), table_);
}

Linearisation PixelModel::linearise(double contact) const {
  const Mesh& mesh = model_.mesh();
  const auto [impedance, gradients] = model_.fields(contact);
  Linearisation result{measurements(impedance, table_), RowMatrix::Zero(std::ssize(table_), pixels_)};
  const Eigen::Index per_triangle = gradients.rows() / mesh.imaged_layers / mesh.triangles();
  // A few triangles at a time, so that their gradients stay in the processor's cache from row to row.
  const int tile = 1 + 8192 / (per_triangle * mesh.imaged_layers);
  constexpr int kPartCount = 4;
  parallel_for(kPartCount, [&](int part) {
    Eigen::VectorXf products;
    Eigen::VectorXf by_triangle;
    for (int first = 0; first < mesh.triangles(); first += tile) {
      const int count = std::min(tile, mesh.triangles() - first);
      const std::span overlaps(std::ranges::lower_bound(overlaps_, first, {}, &Overlap::triangle),
                               std::ranges::lower_bound(overlaps_, first + count, {}, &Overlap::triangle));
      for (Eigen::Index i = part; i < std::ssize(table_); i += kPartCount) {
        const Measurement& row = table_[i];
        // A cell's derivative is minus the integral over it of (the drive's field) . (the field of the measuring pair).
        products.setZero(count * per_triangle);
        for (int layer = 0; layer < mesh.imaged_layers; ++layer) {
          const auto field = [&](int electrode) {
            return gradients.col(electrode).segment((layer * mesh.triangles() + first) * per_triangle, products.size());
          };
          products -= (field(row.source) - field(row.sink)).cwiseProduct(field(row.plus) - field(row.minus));
        }
        by_triangle = Eigen::Map<Eigen::MatrixXf>(products.data(), per_triangle, count).colwise().sum();
        for (const auto& [triangle, pixel, share] : overlaps) {
          result.sensitivity(i, pixel) += share * by_triangle[triangle - first];
        }
      }
    }
  });
  return result;
}

}  // namespace eit
