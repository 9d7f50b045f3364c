#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <memory>
#include <vector>

#include "protocol/types/frame_set.h"
#include "recon/forward/elements.h"
#include "recon/forward/polarisation.h"

namespace eit {

/// The complete electrode model, in linear finite elements: triangles in a disc, and prisms in a well, integrated at
/// their corners. The radius and the current are 1. `contact` is the contact impedance in electrode widths of a medium
/// of conductivity 1. Any thread may call.
class ElectrodeModel {
 public:
  /// What a unit current into each electrode does in a medium of conductivity 1.
  struct Fields {
    Eigen::MatrixXd impedance;
    /// [sample, electrode]: the same number of samples of the potential's gradient from each cell, weighted so that
    /// a sum of products is an integral.
    Eigen::MatrixXf gradients;
  };

  /// The impedance matrix, and [unknown, electrode] the potential for a unit current into each electrode.
  struct Potentials {
    Eigen::MatrixXd impedance;
    Eigen::MatrixXd values;
  };

  explicit ElectrodeModel(Mesh mesh);

  /// Reuses the elimination order of `other`, whose mesh differs only in the positions of its nodes.
  ElectrodeModel(Mesh mesh, const ElectrodeModel& other);

  [[nodiscard]] const Mesh& mesh() const { return mesh_; }

  /// The matrix that turns balanced electrode currents into electrode voltages of mean 0. `conductivity` is by cell.
  [[nodiscard]] Eigen::MatrixXd impedance(const Eigen::VectorXd& conductivity, double contact) const;

  /// The same by frequency, for complex `admittivities`, [cell, frequency], and `contacts`, [electrode, frequency].
  /// Empty `admittivities` are 1.
  [[nodiscard]] std::vector<Eigen::MatrixXcd> compute_impedances(const Eigen::MatrixXcd& admittivities,
                                                                 const Eigen::MatrixXcd& contacts) const;

  [[nodiscard]] Potentials compute_potentials(double contact) const;

  /// Has the gradients in the imaged layers only.
  [[nodiscard]] Fields fields(double contact) const;

 private:
  /// In the solver's entry order. `admittances` are the inverse contact impedances, by electrode.
  [[nodiscard]] Eigen::VectorXd assemble_contacts(const Eigen::VectorXd& admittances) const;

  /// Of the admittance matrix between the electrodes.
  [[nodiscard]] Eigen::LLT<Eigen::MatrixXd> factorize(const Eigen::VectorXd& conductivity,
                                                      const Eigen::VectorXd& contacts,
                                                      SchurSolver::Factor* factor) const;

  Mesh mesh_;
  std::shared_ptr<const SchurSolver> solver_;
  Stiffness stiffness_;
  std::vector<std::vector<Term>> contact_terms_;  ///< By electrode.
};

/// The value of each row of a table, from a real or complex impedance matrix.
template <typename Matrix>
Eigen::VectorX<typename Matrix::Scalar> measurements(const Matrix& impedance, const MeasurementTable& table) {
  Eigen::VectorX<typename Matrix::Scalar> values(table.size());
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    const Measurement& row = table[i];
    const auto voltage = [&](int electrode) -> Matrix::Scalar {
      const bool connected = electrode != kGround && electrode < impedance.rows();
      return connected ? impedance(electrode, row.source) - impedance(electrode, row.sink) : 0;
    };
    values[i] = voltage(row.plus) - voltage(row.minus);
  }
  return values;
}

}  // namespace eit
