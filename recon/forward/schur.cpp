#include "recon/forward/schur.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "recon/math/dense.h"

namespace eit {
namespace {

constexpr std::size_t kLeafSize = 12;

struct Cut {
  std::vector<int> left;
  std::vector<int> right;
  std::vector<int> separator;
};

/// Halves `unknowns` across a direction. `marks` is zero before and after.
Cut cut_across(const std::vector<int>& unknowns, double angle, const std::vector<Eigen::Vector2d>& places,
               const std::vector<std::vector<int>>& neighbours, std::vector<int>& marks) {
  const Eigen::Vector2d direction(std::cos(angle), std::sin(angle));
  std::vector<double> along;
  along.reserve(unknowns.size());
  for (const int unknown : unknowns) along.push_back(places[unknown].dot(direction));
  const auto middle = along.begin() + std::ssize(along) / 2;
  std::ranges::nth_element(along, middle);
  for (const int unknown : unknowns) marks[unknown] = places[unknown].dot(direction) < *middle ? 1 : 0;
  Cut cut;
  for (const int unknown : unknowns) {
    if (marks[unknown] == 1) {
      cut.left.push_back(unknown);
    } else {
      const bool touches = std::ranges::any_of(neighbours[unknown], [&](int other) { return marks[other] == 1; });
      (touches ? cut.separator : cut.right).push_back(unknown);
    }
  }
  for (const int unknown : cut.left) marks[unknown] = 0;
  return cut;
}

}  // namespace

SchurSolver::SchurSolver(const std::vector<Eigen::Vector2d>& places, const std::vector<std::vector<int>>& neighbours,
                         int ports) {
  const int inner = static_cast<int>(places.size());
  std::vector<int> all(inner);
  std::ranges::iota(all, 0);
  std::vector<int> marks(inner + ports);
  const int root = dissect(all, places, neighbours, marks);
  fronts_.push_back({inner, ports, {root}});
  for (int port = 0; port < ports; ++port) unknown_.push_back(inner + port);
  rank_.resize(unknown_.size());
  for (int rank = 0; rank < inner + ports; ++rank) rank_[unknown_[rank]] = rank;
  for (Front& front : fronts_) analyse(front, neighbours);
}

/// Orders `unknowns`: two halves, then the separator between them. Returns the separator's front.
int SchurSolver::dissect(const std::vector<int>& unknowns, const std::vector<Eigen::Vector2d>& places,
                         const std::vector<std::vector<int>>& neighbours, std::vector<int>& marks) {
  constexpr int kDirections = 4;
  Cut best{{}, {}, unknowns};
  for (int i = 0; i < kDirections && unknowns.size() > kLeafSize; ++i) {
    Cut cut = cut_across(unknowns, 0.1 + std::numbers::pi * i / kDirections, places, neighbours, marks);
    if (!cut.left.empty() && !cut.right.empty() && cut.separator.size() < best.separator.size()) best = std::move(cut);
  }
  std::vector<int> children;
  for (const std::vector<int>* half : {&best.left, &best.right}) {
    if (!half->empty()) children.push_back(dissect(*half, places, neighbours, marks));
  }
  fronts_.push_back({static_cast<int>(unknown_.size()), static_cast<int>(best.separator.size()), children});
  unknown_.insert(unknown_.end(), best.separator.begin(), best.separator.end());
  return static_cast<int>(fronts_.size()) - 1;
}

/// Finds a front's rows, and where its entries and its children's remainders go.
void SchurSolver::analyse(Front& front, const std::vector<std::vector<int>>& neighbours) {
  const int end = front.first + front.pivots;
  for (int column = front.first; column < end; ++column) {
    entry_rank_.push_back(column);
    if (column < std::ssize(neighbours)) {
      for (const int other : neighbours[unknown_[column]]) {
        if (rank_[other] > column) entry_rank_.push_back(rank_[other]);
      }
    }
    column_start_.push_back(static_cast<int>(entry_rank_.size()));
  }
  std::vector<int>& rest = front.rest;
  rest.assign(entry_rank_.begin() + entries(), entry_rank_.end());
  for (const int child : front.children)
    rest.insert(rest.end(), fronts_[child].rest.begin(), fronts_[child].rest.end());
  std::erase_if(rest, [&](int rank) { return rank < end; });
  std::ranges::sort(rest);
  rest.erase(std::ranges::unique(rest).begin(), rest.end());

  const auto row_of = [&](int rank) -> int {
    return rank < end ? rank - front.first : front.pivots + (std::ranges::lower_bound(rest, rank) - rest.begin());
  };
  while (entry_row_.size() < entry_rank_.size()) entry_row_.push_back(row_of(entry_rank_[entry_row_.size()]));
  for (const int child : front.children) {
    for (const int rank : fronts_[child].rest) fronts_[child].in_parent.push_back(row_of(rank));
  }
}

int SchurSolver::entry(int i, int j) const {
  const auto [column, row] = std::minmax(rank_[i], rank_[j]);
  return static_cast<int>(std::find(entry_rank_.begin() + column_start_[column], entry_rank_.end(), row) -
                          entry_rank_.begin());
}

std::vector<std::pair<int, int>> SchurSolver::get_entry_unknowns() const {
  std::vector<std::pair<int, int>> unknowns(entry_rank_.size());
  for (std::size_t rank = 0; rank < unknown_.size(); ++rank) {
    for (int i = column_start_[rank]; i < column_start_[rank + 1]; ++i) {
      unknowns[i] = {unknown_[entry_rank_[i]], unknown_[rank]};
    }
  }
  return unknowns;
}

Eigen::MatrixXd SchurSolver::reduce(const Eigen::VectorXd& values, Factor* factor) const {
  std::vector<Eigen::MatrixXd> blocks(fronts_.size());
  for (std::size_t index = 0;; ++index) {
    const Front& front = fronts_[index];
    Eigen::MatrixXd& block = blocks[index];
    const Eigen::Index size = front.pivots + std::ssize(front.rest);
    block.setZero(size, size);
    for (int column = 0; column < front.pivots; ++column) {
      const int rank = front.first + column;
      for (int i = column_start_[rank]; i < column_start_[rank + 1]; ++i) block(entry_row_[i], column) = values[i];
    }
    for (const int child : front.children) {
      const Eigen::MatrixXd remainder = std::move(blocks[child]);
      const std::vector<int>& rows = fronts_[child].in_parent;
      const int skip = fronts_[child].pivots;
      for (std::size_t j = 0; j < rows.size(); ++j) {
        const double* from = &remainder(skip, skip + j);
        double* to = &block(0, rows[j]);
        for (std::size_t i = j; i < rows.size(); ++i) to[rows[i]] += from[i];
      }
    }
    if (index + 1 == fronts_.size()) return block.selfadjointView<Eigen::Lower>();
    eliminate_pivots(block, front.pivots);
    if (factor != nullptr) factor->emplace_back(block.leftCols(front.pivots));
  }
}

Eigen::MatrixXd SchurSolver::extend(const Factor& factor, const Eigen::MatrixXd& at_ports) const {
  Eigen::MatrixXd ranked = Eigen::MatrixXd::Zero(std::ssize(unknown_), at_ports.cols());
  ranked.bottomRows(at_ports.rows()) = at_ports;
  return substitute_back(factor, std::move(ranked));
}

Eigen::MatrixXd SchurSolver::solve(const Factor& factor, const Eigen::MatrixXd& sources) const {
  Eigen::MatrixXd ranked = sources(unknown_, Eigen::placeholders::all);
  for (std::size_t index = 0; index < factor.size(); ++index) {
    const Front& front = fronts_[index];
    auto pivots = ranked.middleRows(front.first, front.pivots);
    factor[index].topRows(front.pivots).triangularView<Eigen::Lower>().solveInPlace(pivots);
    const Eigen::MatrixXd passed_on = multiply(factor[index].bottomRows(std::ssize(front.rest)), pivots);
    ranked(front.rest, Eigen::placeholders::all) -= passed_on;
  }
  return substitute_back(factor, std::move(ranked));
}

/// `ranked` holds, by rank, what forward substitution left of the sources, and then the ports' values.
Eigen::MatrixXd SchurSolver::substitute_back(const Factor& factor, Eigen::MatrixXd ranked) const {
  for (auto index = std::ssize(factor) - 1; index >= 0; --index) {
    const Front& front = fronts_[index];
    const Eigen::MatrixXd known = ranked(front.rest, Eigen::placeholders::all);
    auto pivots = ranked.middleRows(front.first, front.pivots);
    pivots -= multiply_transposed(factor[index].bottomRows(known.rows()), known);
    factor[index].topRows(front.pivots).transpose().triangularView<Eigen::Upper>().solveInPlace(pivots);
  }
  return ranked(rank_, Eigen::placeholders::all);
}

}  // namespace eit
