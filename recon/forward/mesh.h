#pragma once

#include <Eigen/Core>
#include <array>
#include <vector>

#include "protocol/types/sensor.h"

namespace eit {

inline constexpr int kNoElectrode = -1;

/// The sensor seen from above. Lengths are in sensor radii.
struct TriangleMesh {
  std::vector<Eigen::Vector2d> nodes;
  std::vector<int> electrode;  ///< The one that each node lies on, or kNoElectrode.
  std::vector<std::array<int, 3>> elements;
};

/// Elements are smallest at the electrodes' edges, where the current density peaks, and grow away from them.
struct Resolution {
  double core;    ///< The largest size across, in radii.
  double edge;    ///< The size at an edge, as a share of the electrode's width.
  double growth;  ///< Size gained per distance from an edge.
  double rise;    ///< The largest height in a well's imaged layer, in radii.
};

/// A sensor's mesh: rings of triangles, which in a well are stacked into layers of prisms. A *cell* is a triangle or a
/// prism and has one conductivity. Cells count through the triangles of the lowest layer first.
struct Mesh {
  Mesh(const Sensor& sensor, const Resolution& resolution);

  /// A cylinder of radius 1 with no electrodes, and elements of about one size throughout.
  Mesh(double height, double element_size);

  [[nodiscard]] int triangles() const { return static_cast<int>(plan.elements.size()); }
  [[nodiscard]] int layers() const { return levels.empty() ? 1 : static_cast<int>(levels.size()) - 1; }
  [[nodiscard]] int cells() const { return triangles() * layers(); }

  [[nodiscard]] double get_height(int level, int node) const {
    return node_heights.size() > 0 ? node_heights(node, level) : levels[level];
  }

  TriangleMesh plan;
  std::vector<double> levels;  ///< The heights that bound the layers; empty for a disc.
  /// [node, level]: replaces `levels` in a well whose layers slope; otherwise empty.
  Eigen::MatrixXd node_heights;
  int imaged_layers = 1;
  int electrode_layers = 0;  ///< The layers that the electrodes reach up through; 0 on the floor.
  int electrodes = 0;
  double electrode_width = 0;
};

}  // namespace eit
