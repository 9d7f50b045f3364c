#pragma once

#include <Eigen/Core>
#include <vector>

#include "recon/forward/schur.h"

namespace eit {

/// For each column D of `perturbations`, the ports' block of the inverse of the complex symmetric matrix A + D.
///
/// A is real and positive definite, and `factor` is its complete Cholesky factor. Each D is in the solver's entry
/// order. All systems are projected (Galerkin) on one real block Krylov space, which grows until the relative error is
/// about 1e-7. Where D is local, as contacts and small objects are, the cost hardly depends on the number of columns.
std::vector<Eigen::MatrixXcd> solve_perturbed_ports(const SchurSolver& solver, const SchurSolver::Factor& factor,
                                                    int unknown_count, int port_count,
                                                    const Eigen::MatrixXcd& perturbations);

}  // namespace eit
