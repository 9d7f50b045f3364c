#pragma once

#include <Eigen/Core>
#include <vector>

#include "recon/forward/elements.h"

namespace eit::fluorescence {

struct Optics {
  double absorption_per_mm = 0.01;
  double scattering_per_mm = 1;  ///< Reduced.
  double mismatch = 2.5;         ///< The rho of the boundary condition; 1 if the surface reflects nothing.

  [[nodiscard]] double free_path_mm() const { return 1 / (absorption_per_mm + scattering_per_mm); }
  [[nodiscard]] double diffusion_mm() const { return free_path_mm() / 3; }
};

/// Steady light in a uniform upright cylinder: div(D grad phi) - absorption phi = -source, and
/// phi + 2 rho D dphi/dn = 0 on the whole surface. Any thread may call.
class Diffusion {
 public:
  Diffusion(double radius_mm, double height_mm, const Optics& optics, double element_mm);

  /// [case, node]: the fluence of a point source of unit power at each point.
  [[nodiscard]] Eigen::MatrixXd fields(const std::vector<Eigen::Vector3d>& sources) const;

  /// Each case's value at a point of the cylinder.
  [[nodiscard]] Eigen::VectorXd at(const Eigen::MatrixXd& fields, const Eigen::Vector3d& point) const;

 private:
  struct Share {
    int node;
    double weight;
  };

  [[nodiscard]] std::array<Share, 6> shares(const Eigen::Vector3d& point) const;
  [[nodiscard]] Eigen::Array2i square_of(const Eigen::Vector2d& place) const;

  double radius_mm_;
  Mesh mesh_;
  SchurSolver solver_;
  SchurSolver::Factor factor_;
  int squares_;                           ///< Across the plan.
  std::vector<std::vector<int>> nearby_;  ///< The triangles that may reach into each square.
};

}  // namespace eit::fluorescence
