#pragma once

#include <Eigen/Core>
#include <vector>

namespace eit {

/// Eliminates the inner unknowns of sparse, symmetric, positive semi-definite matrices of one pattern, and leaves a
/// small dense matrix over the last few, the *ports*. It is a multifrontal Cholesky factorisation in nested-dissection
/// order. Unlike a general solver it need neither keep the factor nor substitute back, and its arithmetic is dense.
/// Any thread may call.
class SchurSolver {
 public:
  /// The columns of the Cholesky factor, one block for each front.
  using Factor = std::vector<Eigen::MatrixXd>;

  /// `places` locates each inner unknown in a plane, and guides the ordering. `neighbours` lists the other unknowns,
  /// ports included, that each inner one is coupled to. Ports are not coupled to each other.
  SchurSolver(const std::vector<Eigen::Vector2d>& places, const std::vector<std::vector<int>>& neighbours, int ports);

  /// The length of the vector of a matrix's values.
  [[nodiscard]] int entries() const { return static_cast<int>(entry_row_.size()); }

  /// Where that vector holds the entry (i, j), which is also (j, i).
  [[nodiscard]] int entry(int i, int j) const;

  /// The Schur complement on the ports. Keeps the factor if given one.
  [[nodiscard]] Eigen::MatrixXd reduce(const Eigen::VectorXd& values, Factor* factor = nullptr) const;

  /// [unknown, case]: the solution that has these values at the ports, and no source elsewhere.
  [[nodiscard]] Eigen::MatrixXd extend(const Factor& factor, const Eigen::MatrixXd& at_ports) const;

  /// The two unknowns of each entry.
  [[nodiscard]] std::vector<std::pair<int, int>> get_entry_unknowns() const;

  /// [unknown, case]: the solution for these sources. If there are ports, append the Cholesky factor of their matrix
  /// to `factor` first.
  [[nodiscard]] Eigen::MatrixXd solve(const Factor& factor, const Eigen::MatrixXd& sources) const;

 private:
  /// A dense block that eliminates consecutive unknowns. Unknowns are named by their rank in the elimination.
  struct Front {
    int first;
    int pivots;
    std::vector<int> children;
    std::vector<int> rest;       ///< The later unknowns that the pivots are coupled to, ascending.
    std::vector<int> in_parent;  ///< The row of each of those in the parent's block.
  };

  int dissect(const std::vector<int>& unknowns, const std::vector<Eigen::Vector2d>& places,
              const std::vector<std::vector<int>>& neighbours, std::vector<int>& marks);
  void analyse(Front& front, const std::vector<std::vector<int>>& neighbours);
  [[nodiscard]] Eigen::MatrixXd substitute_back(const Factor& factor, Eigen::MatrixXd ranked) const;

  std::vector<Front> fronts_;  ///< Children before parents; the last one holds the ports.
  std::vector<int> unknown_;   ///< By rank.
  std::vector<int> rank_;      ///< By unknown.
  std::vector<int> column_start_{0};
  std::vector<int> entry_rank_;  ///< The row of each entry of the lower triangle, by rank...
  std::vector<int> entry_row_;   ///< ... and within its front.
};

}  // namespace eit
