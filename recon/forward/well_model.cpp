#include "recon/forward/well_model.h"

#include <array>
#include <cmath>
#include <span>

#include "recon/forward/contact.h"
#include "recon/forward/deformation.h"
#include "recon/forward/electrode_model.h"
#include "recon/math/dense.h"
#include "recon/math/parallel.h"

namespace eit {
namespace {

constexpr Resolution kFieldResolution{.core = 0.045, .edge = 0.25, .growth = 0.5, .rise = 0.065};
constexpr Resolution kPatternResolution{.core = 0.07, .edge = 0.3, .growth = 0.6, .rise = 0.08};

double compute_lagrange_weight(std::span<const double> nodes, double own_node, double position) {
  double weight = 1;
  for (const double node : nodes) weight *= node == own_node ? 1 : (position - node) / (own_node - node);
  return weight;
}

/// The tensor product of two sets of interpolation nodes.
template <std::size_t DepthCount, std::size_t MeniscusCount>
struct NodeGrid {
  static constexpr int kNodeCount = DepthCount * MeniscusCount;

  std::array<double, DepthCount> log_depths;
  std::array<double, MeniscusCount> menisci;

  [[nodiscard]] WellGeometry get_geometry(int node) const {
    return {log_depths[node % DepthCount], menisci[node / DepthCount]};
  }

  [[nodiscard]] Scene make_scene(int node) const {
    const auto [log_depth, meniscus] = get_geometry(node);
    return {.depth = std::exp(log_depth), .imperfections = {.meniscus = meniscus}};
  }

  [[nodiscard]] Eigen::VectorXd compute_weights(WellGeometry geometry) const {
    // Far from the electrodes everything is inverse to the depth, so only the remainder is interpolated.
    Eigen::VectorXd by_depth(DepthCount), by_meniscus(MeniscusCount);
    for (Eigen::Index index = 0; const double node : log_depths) {
      by_depth[index++] =
          compute_lagrange_weight(log_depths, node, geometry.log_depth) * std::exp(node - geometry.log_depth);
    }
    for (Eigen::Index index = 0; const double node : menisci)
      by_meniscus[index++] = compute_lagrange_weight(menisci, node, geometry.meniscus);
    return by_depth.lazyProduct(by_meniscus.transpose()).reshaped();
  }
};

/// A central spheroid of 0.6 mm equals an error of 1e-4 in the measurements' change over 6% of depth. Fields only scale
/// an object's signal, so a subset of the nodes serves for them.
constexpr NodeGrid<7, 4> kMeasurementGrid{{-0.66, -0.42, -0.2, 0, 0.2, 0.42, 0.66}, {0, 0.25, 0.5, 0.75}};
constexpr NodeGrid<4, 3> kFieldGrid{{-0.66, -0.2, 0.2, 0.66}, {0, 0.25, 0.75}};
constexpr NodeGrid<3, 2> kAsymmetryGrid{{-0.45, 0, 0.45}, {0.1, 0.6}};

/// Of the well in which electrode `shift` has taken the role of electrode 0.
Eigen::MatrixXd rotate_impedance(const Eigen::MatrixXd& impedance, Eigen::Index shift) {
  const Eigen::Index count = impedance.rows();
  return Eigen::MatrixXd::NullaryExpr(count, count, [&](Eigen::Index row, Eigen::Index column) {
    return impedance((row - shift + count) % count, (column - shift + count) % count);
  });
}

/// The mean over all rotations.
Eigen::MatrixXd symmetrize_impedance(const Eigen::MatrixXd& impedance) {
  Eigen::MatrixXd sum = impedance;
  for (Eigen::Index shift = 1; shift < impedance.rows(); ++shift) sum += rotate_impedance(impedance, shift);
  return sum / impedance.rows();
}

/// The two contact patterns, then the two layer patterns.
Eigen::MatrixXd solve_patterns(const Sensor& sensor, const MeasurementTable& table) {
  const ElectrodeModel model(Mesh(sensor, kPatternResolution));
  const auto solve = [&](double contact, int layer_count) {
    Eigen::VectorXd conductivity = Eigen::VectorXd::Ones(model.mesh().cells());
    conductivity.head(layer_count * model.mesh().triangles()).setConstant(0.6);
    return measurements(model.impedance(conductivity, contact * kTypicalContact), table);
  };
  Eigen::MatrixXd patterns(table.size(), 4);
  patterns << solve(0.2, 0), solve(5, 0), solve(1, 1), solve(1, std::min(2, model.mesh().layers()));
  return patterns.colwise() - solve(1, 0);
}

/// [measurement and parameter, node of kAsymmetryGrid], by forward differences.
Eigen::MatrixXd solve_asymmetry_jacobians(const Sensor& sensor, const MeasurementTable& table) {
  constexpr double kStep = 1e-4;
  const Mesh mesh(sensor, kPatternResolution);
  const ElectrodeModel nominal(deform_mesh(mesh, sensor, {}));
  const int count = sensor.electrodes;
  Eigen::MatrixXd jacobians(std::ssize(table) * (2 * count + 2), kAsymmetryGrid.kNodeCount);
  parallel_for(kAsymmetryGrid.kNodeCount, [&](int node) {
    Scene scene = kAsymmetryGrid.make_scene(node);
    Imperfections& state = scene.imperfections;
    state.electrodes.resize(count);
    const auto solve = [&] {
      return ElectrodeModel(deform_mesh(mesh, sensor, scene), nominal)
          .impedance(Eigen::VectorXd::Ones(mesh.cells()), kTypicalContact);
    };
    const Eigen::MatrixXd impedance = solve();
    const auto differentiate = [&](double& parameter) {
      parameter = kStep;
      Eigen::MatrixXd derivative = (solve() - impedance) / kStep;
      parameter = 0;
      return derivative;
    };
    auto jacobian = Eigen::MatrixXd::Map(&jacobians(0, node), std::ssize(table), 2 * count + 2);
    Eigen::Index column = 0;
    for (double* offset : {&state.electrodes[0].tangential_offset_mm, &state.electrodes[0].normal_offset_mm}) {
      const Eigen::MatrixXd derivative = differentiate(*offset),
                            asymmetric = derivative - symmetrize_impedance(derivative);
      for (int electrode = 0; electrode < count; ++electrode)
        jacobian.col(column++) = measurements(rotate_impedance(asymmetric, electrode), table);
    }
    for (double* tilt : {&state.tilt_x_rad, &state.tilt_y_rad})
      jacobian.col(column++) = measurements(differentiate(*tilt), table);
  });
  return jacobians;
}

MatrixList solve_nodes(const Sensor& sensor, const MeasurementTable& table,
                       const std::function<void(double)>& report_progress) {
  const Mesh mesh(sensor, kFieldResolution);
  const ElectrodeModel nominal(deform_mesh(mesh, sensor, {}));
  constexpr int kNodeCount = kMeasurementGrid.kNodeCount;
  Eigen::MatrixXf values(table.size(), kNodeCount);
  std::array<Eigen::VectorXf, kFieldGrid.kNodeCount> samples;
  const auto solve_node = [&](int node) {
    const ElectrodeModel model(deform_mesh(mesh, sensor, kMeasurementGrid.make_scene(node)), nominal);
    const auto [impedance, potentials] = model.compute_potentials(kTypicalContact);
    values.col(node) = measurements(symmetrize_impedance(impedance), table).cast<float>();
    for (int field_node = 0; field_node < kFieldGrid.kNodeCount; ++field_node) {
      if (kFieldGrid.get_geometry(field_node) == kMeasurementGrid.get_geometry(node))
        samples[field_node] = FieldTable::sample_fields(sensor, model.mesh(), potentials);
    }
  };
  parallel_for(kNodeCount, solve_node, [&](int count) { report_progress(1.0 * count / kNodeCount); });
  Eigen::MatrixXf fields(samples[0].size(), samples.size());
  for (int node = 0; node < kFieldGrid.kNodeCount; ++node) fields.col(node) = samples[node];
  return {values, fields, solve_patterns(sensor, table).cast<float>(),
          solve_asymmetry_jacobians(sensor, table).cast<float>()};
}

}  // namespace

WellModel::WellModel(const Sensor& sensor, const MeasurementTable& table, const ByteCache* cache,
                     const std::function<void(double)>& report_progress)
    : sensor_(sensor) {
  MatrixList solved = load_or_build(cache, "well " + make_cache_key(sensor, table),
                                    [&] { return solve_nodes(sensor, table, report_progress); });
  measurements_ = solved[0].cast<double>();
  fields_ = std::move(solved[1]);
  asymmetry_jacobians_ = solved[3].cast<double>();
  contact_patterns_ = solved[2].leftCols(2).cast<double>();
  layer_patterns_ = solved[2].rightCols(2).cast<double>();
}

Eigen::VectorXd WellModel::compute_measurements(WellGeometry geometry) const {
  return measurements_ * kMeasurementGrid.compute_weights(geometry);
}

Eigen::MatrixXd WellModel::compute_asymmetry_jacobian(WellGeometry geometry) const {
  return multiply(asymmetry_jacobians_, kAsymmetryGrid.compute_weights(geometry))
      .reshaped(measurements_.rows(), Eigen::AutoSize);
}

FieldTable WellModel::compute_fields(WellGeometry geometry) const {
  return {sensor_, fields_ * kFieldGrid.compute_weights(geometry).cast<float>()};
}

}  // namespace eit
