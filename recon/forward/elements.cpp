#include "recon/forward/elements.h"

namespace eit {

Couplings::Couplings(const Mesh& mesh) : neighbours_(count_unknowns(mesh)) {
  while (places_.size() < neighbours_.size()) {
    places_.insert(places_.end(), mesh.plan.nodes.begin(), mesh.plan.nodes.end());
  }
  for_each_sample(mesh, mesh.layers(), [&](const auto& samples) {
    for (const int from : samples.unknowns) {
      for (const int to : samples.unknowns) add(from, to);
    }
  });
}

void Couplings::add(int from, int to) {
  std::vector<int>& list = neighbours_[from];
  if (from != to && !std::ranges::contains(list, to)) list.push_back(to);
}

SchurSolver Couplings::solver(int ports) const { return {places_, neighbours_, ports}; }

Stiffness::Stiffness(const Mesh& mesh, const SchurSolver& solver) : entries_(solver.entries()) {
  for_each_sample(mesh, mesh.layers(), [&](const auto& samples) {
    const auto& [at, weights] = samples;
    for (int i = 0; i < weights.cols(); ++i) {
      for (int j = 0; j <= i; ++j) terms_.push_back({solver.entry(at[i], at[j]), weights.col(i).dot(weights.col(j))});
    }
  });
}

Eigen::VectorXd Stiffness::values(const Eigen::VectorXd& coefficients) const {
  Eigen::VectorXd values = Eigen::VectorXd::Zero(entries_);
  const std::size_t per_cell = terms_.size() / coefficients.size();
  const Term* term = terms_.data();
  for (const double cell : coefficients) {
    for (const Term* end = term + per_cell; term != end; ++term) values[term->entry] += cell * term->weight;
  }
  return values;
}

}  // namespace eit
