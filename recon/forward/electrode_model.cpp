#include "recon/forward/electrode_model.h"

#include <utility>

#include "recon/forward/krylov.h"

namespace eit {
namespace {

/// The electrodes' voltages follow the mesh's unknowns.
int port(const Mesh& mesh, int electrode) { return count_unknowns(mesh) + electrode; }

/// Visits the unknowns, the port and the area of each piece of an electrode: a triangle on the floor, or else a side on
/// the rim, which in a well stands for half of a layer.
template <class Visit>
void for_each_contact(const Mesh& mesh, Visit visit) {
  const TriangleMesh& plan = mesh.plan;
  const bool floor = !mesh.levels.empty() && mesh.electrode_layers == 0;
  for (const std::array<int, 3>& corners : plan.elements) {
    for (int i = 0; i < (floor ? 1 : 3); ++i) {
      const std::array side{corners[i], corners[(i + 1) % 3]};
      const int electrode = plan.electrode[side[0]];
      if (electrode == kNoElectrode || plan.electrode[side[1]] != electrode) continue;
      const int to = port(mesh, electrode);
      const double length = (plan.nodes[side[0]] - plan.nodes[side[1]]).norm();
      if (floor && plan.electrode[corners[2]] == electrode) visit(corners, to, area_of(sides_of(plan, corners)));
      if (mesh.levels.empty()) visit(side, to, length);
      for (int layer = 0; layer < mesh.electrode_layers; ++layer) {
        double area = 0;
        for (const int node : side)
          area += length * (mesh.get_height(layer + 1, node) - mesh.get_height(layer, node)) / 4;
        for (const int level : {layer, layer + 1}) visit(unknowns(mesh, level, side), to, area);
      }
    }
  }
}

SchurSolver make_solver(const Mesh& mesh) {
  Couplings couplings(mesh);
  for_each_contact(mesh, [&](const auto& piece, int to, double) {
    for (const int from : piece) couplings.add(from, to);
  });
  return couplings.solver(mesh.electrodes);
}

/// The integral of (potential - electrode's voltage) squared.
std::vector<std::vector<Term>> collect_contact_terms(const Mesh& mesh, const SchurSolver& solver) {
  std::vector<std::vector<Term>> all_terms(mesh.electrodes);
  for_each_contact(mesh, [&](const auto& at, int electrode, double area) {
    std::vector<Term>& terms = all_terms[electrode - port(mesh, 0)];
    const int count = static_cast<int>(at.size());
    terms.push_back({solver.entry(electrode, electrode), area});
    for (int i = 0; i < count; ++i) {
      terms.push_back({solver.entry(at[i], electrode), -area / count});
      for (int j = 0; j <= i; ++j) {
        terms.push_back({solver.entry(at[i], at[j]), area * (i == j ? 2 : 1) / (count * (count + 1))});
      }
    }
  });
  return all_terms;
}

}  // namespace

ElectrodeModel::ElectrodeModel(Mesh mesh)
    : mesh_(std::move(mesh)),
      solver_(std::make_shared<const SchurSolver>(make_solver(mesh_))),
      stiffness_(mesh_, *solver_),
      contact_terms_(collect_contact_terms(mesh_, *solver_)) {}

ElectrodeModel::ElectrodeModel(Mesh mesh, const ElectrodeModel& other)
    : mesh_(std::move(mesh)),
      solver_(other.solver_),
      stiffness_(mesh_, *solver_),
      contact_terms_(collect_contact_terms(mesh_, *solver_)) {}

Eigen::VectorXd ElectrodeModel::assemble_contacts(const Eigen::VectorXd& admittances) const {
  Eigen::VectorXd values = Eigen::VectorXd::Zero(solver_->entries());
  for (int electrode = 0; electrode < mesh_.electrodes; ++electrode) {
    const double admittance = admittances[electrode] / mesh_.electrode_width;
    for (const auto& [entry, weight] : contact_terms_[electrode]) values[entry] += weight * admittance;
  }
  return values;
}

Eigen::LLT<Eigen::MatrixXd> ElectrodeModel::factorize(const Eigen::VectorXd& conductivity,
                                                      const Eigen::VectorXd& contacts,
                                                      SchurSolver::Factor* factor) const {
  Eigen::MatrixXd admittance =
      solver_->reduce(stiffness_.values(conductivity) + assemble_contacts(contacts.cwiseInverse()), factor);
  // Only differences of potential are determined. Adding a constant to every entry sets their mean to 0.
  admittance.array() += admittance.diagonal().mean();
  return admittance.llt();
}

Eigen::MatrixXd ElectrodeModel::impedance(const Eigen::VectorXd& conductivity, double contact) const {
  return factorize(conductivity, Eigen::VectorXd::Constant(mesh_.electrodes, contact), nullptr)
      .solve(Eigen::MatrixXd::Identity(mesh_.electrodes, mesh_.electrodes));
}

std::vector<Eigen::MatrixXcd> ElectrodeModel::compute_impedances(const Eigen::MatrixXcd& admittivities,
                                                                 const Eigen::MatrixXcd& contacts) const {
  const auto get_geometric_mean = [](const Eigen::MatrixXcd& values) -> Eigen::VectorXd {
    return values.array().abs2().log().rowwise().mean().exp().sqrt();
  };
  const bool has_objects = admittivities.size() > 0;
  const Eigen::VectorXd conductivity =
      has_objects ? get_geometric_mean(admittivities) : Eigen::VectorXd::Ones(mesh_.cells());
  const Eigen::VectorXd contact = get_geometric_mean(contacts);
  SchurSolver::Factor factor;
  const Eigen::MatrixXd port_factor = factorize(conductivity, contact, &factor).matrixL();
  factor.push_back(port_factor);

  Eigen::MatrixXcd perturbations(solver_->entries(), contacts.cols());
  for (Eigen::Index f = 0; f < contacts.cols(); ++f) {
    const Eigen::VectorXcd admittances = contacts.col(f).cwiseInverse() - contact.cwiseInverse();
    perturbations.col(f).real() = assemble_contacts(admittances.real());
    perturbations.col(f).imag() = assemble_contacts(admittances.imag());
    if (!has_objects) continue;
    perturbations.col(f).real() += stiffness_.values(admittivities.col(f).real() - conductivity);
    perturbations.col(f).imag() += stiffness_.values(admittivities.col(f).imag());
  }
  return solve_perturbed_ports(*solver_, factor, port(mesh_, mesh_.electrodes), mesh_.electrodes, perturbations);
}

ElectrodeModel::Potentials ElectrodeModel::compute_potentials(double contact) const {
  SchurSolver::Factor factor;
  const Eigen::MatrixXd voltages =
      factorize(Eigen::VectorXd::Ones(mesh_.cells()), Eigen::VectorXd::Constant(mesh_.electrodes, contact), &factor)
          .solve(Eigen::MatrixXd::Identity(mesh_.electrodes, mesh_.electrodes));
  return {voltages, solver_->extend(factor, voltages)};
}

ElectrodeModel::Fields ElectrodeModel::fields(double contact) const {
  const auto [voltages, by_unknown] = compute_potentials(contact);
  const Eigen::MatrixXd potentials = by_unknown.transpose();
  const int per_cell = mesh_.levels.empty() ? 2 : 7;
  Eigen::MatrixXf gradients(per_cell * mesh_.triangles() * mesh_.imaged_layers, mesh_.electrodes);
  Eigen::Index row = 0;
  Eigen::VectorXd sum(mesh_.electrodes);
  for_each_sample(mesh_, mesh_.imaged_layers, [&](const auto& samples) {
    const auto& [at, weights] = samples;
    for (int i = 0; i < weights.rows(); ++i) {
      sum.setZero();
      for (int j = 0; j < weights.cols(); ++j) sum += weights(i, j) * potentials.col(at[j]);
      gradients.row(row++) = sum.cast<float>();
    }
  });
  return {voltages, std::move(gradients)};
}

}  // namespace eit
