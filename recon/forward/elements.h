#pragma once

// Linear finite elements on a Mesh: what the electrode model and the diffusion of light share.

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "recon/forward/mesh.h"
#include "recon/forward/schur.h"

namespace eit {

/// Linear forms over a few unknowns. Over a cell, their squares add up to the integral of |gradient|^2.
template <int Count, int Unknowns>
struct Samples {
  std::array<int, Unknowns> unknowns;
  Eigen::Matrix<double, Count, Unknowns> weights;
};

/// The unknowns are the values at the plan's nodes, level by level.
inline int unknown(const Mesh& mesh, int level, int node) {
  return level * static_cast<int>(mesh.plan.nodes.size()) + node;
}

inline int count_unknowns(const Mesh& mesh) {
  return unknown(mesh, std::max(1, static_cast<int>(mesh.levels.size())), 0);
}

template <std::size_t Count>
std::array<int, Count> unknowns(const Mesh& mesh, int level, std::array<int, Count> nodes) {
  for (int& node : nodes) node = unknown(mesh, level, node);
  return nodes;
}

/// The sides that leave a triangle's first corner, as columns.
inline Eigen::Matrix2d sides_of(const TriangleMesh& plan, const std::array<int, 3>& corners) {
  Eigen::Matrix2d sides;
  sides << plan.nodes[corners[1]] - plan.nodes[corners[0]], plan.nodes[corners[2]] - plan.nodes[corners[0]];
  return sides;
}

inline double area_of(const Eigen::Matrix2d& sides) { return std::abs(sides.determinant()) / 2; }

/// The gradient at each of the six corners of a prism whose bottom and top slope. `slopes` is the gradient of its
/// triangle's shape functions.
inline Samples<18, 6> sample_sloped_prism(const Mesh& mesh, int layer, const std::array<int, 3>& corners,
                                          const Eigen::Matrix<double, 2, 3>& slopes, double area) {
  Samples<18, 6> samples{{}, Eigen::Matrix<double, 18, 6>::Zero()};
  const Eigen::Matrix<double, 3, 2> heights = mesh.node_heights(corners, Eigen::seqN(layer, 2));
  for (int index = 0; index < 6; ++index) {
    const int side = index / 3, corner = index % 3;
    samples.unknowns[index] = unknown(mesh, layer + side, corners[corner]);
    const double thickness = heights(corner, 1) - heights(corner, 0);
    auto gradient = samples.weights.middleRows<3>(3 * index);
    gradient(2, corner) = -1 / thickness;
    gradient(2, 3 + corner) = 1 / thickness;
    gradient.block<2, 3>(0, 3 * side) = slopes;
    gradient.topRows<2>() -= (slopes * heights.col(side)) * gradient.row(2);
    gradient *= std::sqrt(area * thickness / 6);
  }
  return samples;
}

/// Visits the Samples of each cell of the lowest `layers`, in order. A prism is its triangle at the bottom and at the
/// top, and its three upright edges. Cut into tetrahedra, the thin prisms by the electrodes would be far too stiff.
template <class Visit>
void for_each_sample(const Mesh& mesh, int layers, Visit visit) {
  for (int layer = 0; layer < layers; ++layer) {
    for (const std::array<int, 3>& corners : mesh.plan.elements) {
      const Eigen::Matrix2d sides = sides_of(mesh.plan, corners);
      const double area = area_of(sides);
      Eigen::Matrix<double, 2, 3> slopes;
      slopes.rightCols<2>() = sides.inverse().transpose();
      slopes.col(0) = -slopes.col(1) - slopes.col(2);
      if (mesh.levels.empty()) {
        visit(Samples<2, 3>{corners, slopes * std::sqrt(area)});
        continue;
      }
      if (mesh.node_heights.size() > 0) {
        visit(sample_sloped_prism(mesh, layer, corners, slopes, area));
        continue;
      }
      const double height = mesh.levels[layer + 1] - mesh.levels[layer];
      for (const int level : {layer, layer + 1}) {
        visit(Samples<2, 3>{unknowns(mesh, level, corners), slopes * std::sqrt(area * height / 2)});
      }
      const Eigen::RowVector2d rise = Eigen::RowVector2d(-1, 1) * std::sqrt(area / 3 / height);
      for (const int node : corners) {
        visit(Samples<1, 2>{{unknown(mesh, layer, node), unknown(mesh, layer + 1, node)}, rise});
      }
    }
  }
}

/// Gathers which unknowns a system couples. It starts with those that share a cell.
class Couplings {
 public:
  explicit Couplings(const Mesh& mesh);

  /// `to` may be a port; those are numbered after the mesh's unknowns.
  void add(int from, int to);

  [[nodiscard]] SchurSolver solver(int ports) const;

 private:
  std::vector<Eigen::Vector2d> places_;
  std::vector<std::vector<int>> neighbours_;
};

/// One term of a system matrix, at an entry of its SchurSolver.
struct Term {
  int entry;
  double weight;
};

/// The matrix of the integral of coefficient * |gradient|^2. Any thread may call.
class Stiffness {
 public:
  Stiffness(const Mesh& mesh, const SchurSolver& solver);

  /// In the solver's order, for one coefficient a cell.
  [[nodiscard]] Eigen::VectorXd values(const Eigen::VectorXd& coefficients) const;

 private:
  int entries_;
  std::vector<Term> terms_;  ///< The same number for each cell, in order.
};

}  // namespace eit
