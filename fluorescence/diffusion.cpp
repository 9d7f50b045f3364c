#include "fluorescence/diffusion.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace eit::fluorescence {
namespace {

/// For each node of the plan, its share of the area and of the rim's length.
std::pair<Eigen::VectorXd, Eigen::VectorXd> plan_shares(const TriangleMesh& plan) {
  Eigen::VectorXd area = Eigen::VectorXd::Zero(std::ssize(plan.nodes)), rim = area;
  const auto on_rim = [&](int node) { return plan.nodes[node].norm() > 1 - 1e-9; };
  for (const std::array<int, 3>& corners : plan.elements) {
    area(corners).array() += area_of(sides_of(plan, corners)) / 3;
    for (int i = 0; i < 3; ++i) {
      const std::array side{corners[i], corners[(i + 1) % 3]};
      if (std::ranges::all_of(side, on_rim))
        rim(side).array() += (plan.nodes[side[0]] - plan.nodes[side[1]]).norm() / 2;
    }
  }
  return {area, rim};
}

}  // namespace

Diffusion::Diffusion(double radius_mm, double height_mm, const Optics& optics, double element_mm)
    : radius_mm_(radius_mm),
      mesh_(height_mm / radius_mm, element_mm / radius_mm),
      solver_(Couplings(mesh_).solver(0)),
      squares_(static_cast<int>(std::ceil(2 * radius_mm / element_mm))),
      nearby_(squares_ * squares_) {
  // The mesh is in radii. Like the prisms, absorption and the surface are integrated at the nodes.
  Eigen::VectorXd values =
      Stiffness(mesh_, solver_).values(Eigen::VectorXd::Constant(mesh_.cells(), optics.diffusion_mm() * radius_mm));
  const auto [area, rim] = plan_shares(mesh_.plan);
  const int top = mesh_.layers();
  for (int level = 0; level <= top; ++level) {
    const double height = (mesh_.levels[std::min(level + 1, top)] - mesh_.levels[std::max(level - 1, 0)]) / 2;
    for (int node = 0; node < area.size(); ++node) {
      const double volume = area[node] * height * std::pow(radius_mm, 3);
      const double surface = (rim[node] * height + (level % top == 0 ? area[node] : 0)) * radius_mm * radius_mm;
      const int at = unknown(mesh_, level, node);
      values[solver_.entry(at, at)] += optics.absorption_per_mm * volume + surface / (2 * optics.mismatch);
    }
  }
  std::ignore = solver_.reduce(values, &factor_);

  for (int triangle = 0; triangle < mesh_.triangles(); ++triangle) {
    Eigen::Array2d low = Eigen::Array2d::Ones(), high = -low;
    // The margin takes in the slivers between the mesh's rim and the circle.
    const double margin = 0.2 / squares_;
    for (const int node : mesh_.plan.elements[triangle]) {
      low = low.min(mesh_.plan.nodes[node].array() - margin);
      high = high.max(mesh_.plan.nodes[node].array() + margin);
    }
    const Eigen::Array2i first = square_of(low), last = square_of(high);
    for (int y = first.y(); y <= last.y(); ++y) {
      for (int x = first.x(); x <= last.x(); ++x) nearby_[y * squares_ + x].push_back(triangle);
    }
  }
}

Eigen::Array2i Diffusion::square_of(const Eigen::Vector2d& place) const {
  return ((place.array() + 1) * (squares_ / 2.0)).cast<int>().max(0).min(squares_ - 1);
}

std::array<Diffusion::Share, 6> Diffusion::shares(const Eigen::Vector3d& point) const {
  const TriangleMesh& plan = mesh_.plan;
  const Eigen::Vector2d place = point.head<2>() / radius_mm_;
  const Eigen::Array2i square = square_of(place);
  std::array<int, 3> corners{};
  Eigen::Vector3d across = Eigen::Vector3d::Constant(-std::numeric_limits<double>::infinity());
  for (const int triangle : nearby_[square.y() * squares_ + square.x()]) {
    const std::array<int, 3>& trial = plan.elements[triangle];
    const Eigen::Vector2d along = sides_of(plan, trial).inverse() * (place - plan.nodes[trial[0]]);
    const Eigen::Vector3d weights(1 - along.sum(), along.x(), along.y());
    if (weights.minCoeff() > across.minCoeff()) std::tie(corners, across) = std::tie(trial, weights);
  }

  const std::vector<double>& levels = mesh_.levels;
  const double z = point.z() / radius_mm_ + levels.back() / 2;
  const auto layer = static_cast<int>(std::upper_bound(levels.begin() + 1, levels.end() - 1, z) - levels.begin()) - 1;
  const double up = (z - levels[layer]) / (levels[layer + 1] - levels[layer]);
  std::array<Share, 6> result{};
  for (int i = 0; i < 3; ++i) {
    result[i] = {unknown(mesh_, layer, corners[i]), across[i] * (1 - up)};
    result[3 + i] = {unknown(mesh_, layer + 1, corners[i]), across[i] * up};
  }
  return result;
}

Eigen::MatrixXd Diffusion::fields(const std::vector<Eigen::Vector3d>& sources) const {
  Eigen::MatrixXd loads = Eigen::MatrixXd::Zero(count_unknowns(mesh_), std::ssize(sources));
  for (Eigen::Index i = 0; i < loads.cols(); ++i) {
    for (const auto& [node, weight] : shares(sources[i])) loads(node, i) += weight;
  }
  return solver_.solve(factor_, loads).transpose();
}

Eigen::VectorXd Diffusion::at(const Eigen::MatrixXd& fields, const Eigen::Vector3d& point) const {
  Eigen::VectorXd values = Eigen::VectorXd::Zero(fields.rows());
  for (const auto& [node, weight] : shares(point)) values += weight * fields.col(node);
  return values;
}

}  // namespace eit::fluorescence
