#include "recon/forward/krylov.h"

#include <Eigen/LU>
#include <Eigen/SparseCore>

#include "recon/math/symmetric.h"

namespace eit {
namespace {

constexpr double kKrylovTolerance = 1e-7;
constexpr int kMaxKrylovBlocks = 16;

/// A perturbation on the support, and its projection on the basis so far.
struct ProjectedSystem {
  Eigen::SparseMatrix<std::complex<double>, Eigen::RowMajor> perturbation;
  Eigen::MatrixXcd matrix;
};

/// The ports, then the other unknowns that any perturbation touches. Fills each system's perturbation.
std::vector<int> restrict_to_support(const SchurSolver& solver, int unknown_count, int port_count,
                                     const Eigen::MatrixXcd& perturbations, std::vector<ProjectedSystem>& systems) {
  std::vector<int> support, indices(unknown_count, -1);
  const auto get_index = [&](int unknown) {
    if (indices[unknown] < 0) {
      indices[unknown] = static_cast<int>(support.size());
      support.push_back(unknown);
    }
    return indices[unknown];
  };
  for (int port = 0; port < port_count; ++port) get_index(unknown_count - port_count + port);
  const std::vector<std::pair<int, int>> entries = solver.get_entry_unknowns();
  std::vector<std::vector<Eigen::Triplet<std::complex<double>>>> triplets(systems.size());
  for (Eigen::Index system = 0; system < perturbations.cols(); ++system) {
    for (Eigen::Index entry = 0; entry < perturbations.rows(); ++entry) {
      const std::complex<double> value = perturbations(entry, system);
      if (value == 0.0) continue;
      const int row = get_index(entries[entry].first), column = get_index(entries[entry].second);
      triplets[system].emplace_back(row, column, value);
      if (row != column) triplets[system].emplace_back(column, row, value);
    }
  }
  for (std::size_t system = 0; system < systems.size(); ++system) {
    systems[system].perturbation.resize(std::ssize(support), std::ssize(support));
    systems[system].perturbation.setFromTriplets(triplets[system].begin(), triplets[system].end());
  }
  return support;
}

void append_columns(Eigen::MatrixXd& matrix, const Eigen::MatrixXd& columns) {
  matrix.conservativeResize(columns.rows(), matrix.cols() + columns.cols());
  matrix.rightCols(columns.cols()) = columns;
}

}  // namespace

std::vector<Eigen::MatrixXcd> solve_perturbed_ports(const SchurSolver& solver, const SchurSolver::Factor& factor,
                                                    int unknown_count, int port_count,
                                                    const Eigen::MatrixXcd& perturbations) {
  std::vector<ProjectedSystem> systems(perturbations.cols());
  const std::vector<int> support = restrict_to_support(solver, unknown_count, port_count, perturbations, systems);
  // On the support: a basis that is orthonormal in A, and A times that basis.
  Eigen::MatrixXd basis(support.size(), 0), basis_sources(support.size(), 0);
  const Eigen::MatrixXd currents = Eigen::MatrixXd::Identity(std::ssize(support), port_count);
  Eigen::MatrixXd sources = currents;
  std::vector<Eigen::MatrixXcd> impedances(systems.size());
  double min_energy = 0;
  for (int block = 0; block < kMaxKrylovBlocks; ++block) {
    sources -= basis_sources * (basis.transpose() * sources);
    Eigen::MatrixXd all_sources = Eigen::MatrixXd::Zero(unknown_count, port_count);
    all_sources(support, Eigen::placeholders::all) = sources;
    const Eigen::MatrixXd fields = solver.solve(factor, all_sources)(support, Eigen::placeholders::all);
    // The energy of a residual estimates the error that it leaves in the impedance.
    const Eigenpairs energy = decompose_symmetric(fields.transpose() * sources);
    if (block == 0) min_energy = kKrylovTolerance * energy.values.mean();
    const Eigen::Index count = (energy.values.array() > min_energy).count();
    if (count == 0) break;
    const Eigen::MatrixXd transform =
        energy.vectors.rightCols(count) * energy.values.tail(count).array().rsqrt().matrix().asDiagonal();
    append_columns(basis, fields * transform);
    append_columns(basis_sources, sources * transform);

    const Eigen::Index size = basis.cols();
    sources.setZero();
    for (std::size_t index = 0; index < systems.size(); ++index) {
      auto& [perturbation, matrix] = systems[index];
      const Eigen::MatrixXcd columns =
          basis.transpose() * Eigen::MatrixXcd(perturbation * basis.rightCols(count).cast<std::complex<double>>());
      matrix.conservativeResize(size, size);
      matrix.rightCols(count) = columns;
      matrix.bottomRows(count) = columns.transpose();
      matrix.diagonal().tail(count).array() += 1;
      const Eigen::MatrixXcd coefficients =
          matrix.partialPivLu().solve(basis.topRows(port_count).transpose().cast<std::complex<double>>());
      const Eigen::MatrixXcd solution = basis * coefficients;
      impedances[index] = solution.topRows(port_count);
      const Eigen::MatrixXcd residual = currents - basis_sources * coefficients - perturbation * solution;
      if (residual.real().squaredNorm() > sources.squaredNorm()) sources = residual.real();
      if (residual.imag().squaredNorm() > sources.squaredNorm()) sources = residual.imag();
    }
  }
  return impedances;
}

}  // namespace eit
