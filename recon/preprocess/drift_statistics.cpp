#include "recon/preprocess/drift_statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "recon/forward/deformation.h"
#include "recon/forward/electrode_model.h"
#include "recon/forward/realistic_well.h"
#include "recon/math/parallel.h"
#include "recon/math/random_generator.h"
#include "recon/math/svd.h"
#include "recon/math/symmetric.h"

namespace eit {
namespace {

/// Wells alternate between two meshes, so that the statistics include the discretisation error.
constexpr std::array<Resolution, 2> kSampleResolutions{{{.core = 0.08, .edge = 0.27, .growth = 0.65, .rise = 0.09},
                                                        {.core = 0.07, .edge = 0.36, .growth = 0.6, .rise = 0.07}}};
/// In electrode widths. It keeps the contact impedance finite at any frequency.
constexpr double kResidualContact = 0.005;
constexpr int kMaxSampleCount = 1024;
constexpr int kMaxDriftRank = 512;

/// By frequency.
using Impedances = std::vector<Eigen::MatrixXcd>;

/// Each well takes its own stratum of the contact impedance's range.
RealisticWell draw_well(const Sensor& sensor, const DriftPrior& prior, int index) {
  RandomGenerator random(RandomGenerator::Use::kDriftStatistics, index);
  RealisticWell::Options options{
      .depth_sd = prior.depth_sd,
      .min_contact_angle_deg = prior.min_contact_angle_deg,
      .max_contact_angle_deg = prior.max_contact_angle_deg,
      .capillary_length_mm = random.draw_uniform(prior.min_capillary_length_mm, prior.max_capillary_length_mm),
      .polarization_exponent = random.draw_uniform(0.75, 0.95)};
  const double stratum = (index % prior.well_count + 0.5) / prior.well_count;
  options.polarization_mm =
      prior.min_polarization_mm * std::pow(prior.max_polarization_mm / prior.min_polarization_mm, stratum);
  for (double* size : {&options.tilt_sd_rad, &options.electrode_offset_sd_mm, &options.polarization_sd,
                       &options.film_mm, &options.polarization_drift_sd}) {
    *size *= prior.severity;
  }
  // Negative seeds are the statistics' own, so that no simulated test well is among them.
  return {sensor, 0, -1 - index, options};
}

/// State 0 is the baseline.
Scene draw_state(const Sensor& sensor, const DriftPrior& prior, int well, int state) {
  RandomGenerator random(RandomGenerator::Use::kDriftStatistics, well, 1 + state);
  Scene scene = draw_well(sensor, prior, well).get_scene(state == 0 ? 0 : random.draw_uniform(0, prior.max_hours));
  if (state == 0) return scene;
  scene.depth *= std::exp(prior.depth_change_sd * random.draw_normal());
  scene.medium *= std::exp(prior.medium_change_sd * random.draw_normal());
  scene.imperfections.meniscus += prior.meniscus_change_sd * random.draw_normal();
  scene.imperfections.tilt_x_rad += prior.tilt_change_sd_rad * random.draw_normal();
  scene.imperfections.tilt_y_rad += prior.tilt_change_sd_rad * random.draw_normal();
  const double film_factor = random.draw_log_uniform(0.5, 1.5);
  for (ElectrodeState& electrode : scene.imperfections.electrodes)
    electrode.film_mm *= film_factor * random.draw_uniform(0.7, 1.3);
  return scene;
}

/// [measurement, frequency], of the well after one of its 2 * `electrode_count` symmetry operations.
Eigen::MatrixXcd measure_symmetric_copy(const Impedances& impedances, MeasurementTable table, int electrode_count,
                                        int symmetry) {
  for (Measurement& row : table) {
    for (int* electrode : {&row.source, &row.sink, &row.plus, &row.minus}) {
      *electrode = (symmetry / 2 + (symmetry % 2 == 0 ? *electrode : electrode_count - *electrode)) % electrode_count;
    }
  }
  Eigen::MatrixXcd values(table.size(), impedances.size());
  for (Eigen::Index f = 0; f < values.cols(); ++f) values.col(f) = measurements(impedances[f], table);
  return values;
}

/// [coordinate, channel]: what the preprocessor leaves of the change from `baseline` to `later`, which are
/// [measurement, frequency], less its least-squares fit by the geometry's Jacobian.
Eigen::MatrixXd compute_geometry_residual(const Eigen::MatrixXcd& baseline, const Eigen::MatrixXcd& later,
                                          const WellModel& well_model, const DataSubspace& subspace,
                                          const DriftPrior& prior) {
  const Eigen::VectorXd uniform = well_model.compute_measurements({});
  const std::vector<int> rows = list_all_rows(uniform.size());
  const Eigen::Index frequency_count = baseline.cols(), column = frequency_count - 1;
  const Reference reference(baseline, uniform, rows, Reference::get_plain_ratio_options());
  const GeometryReference geometry_reference(well_model, reference.get_normalized().col(column), uniform,
                                             subspace.get_weights(), rows, prior.subtracted_asymmetry);
  PreprocessedFrame frame = reference.compare(later, rows);
  const WellGeometry geometry =
      geometry_reference.fit_frame(reference.normalize(later, column), frame.common_gain[column]).geometry;
  frame.change.real().colwise() -= geometry_reference.compute_change(geometry);

  Eigen::MatrixXd residual = subspace.project(split_parts(frame.change));
  const Eigen::MatrixXd jacobian = subspace.project(geometry_reference.compute_jacobian(geometry));
  const Eigen::VectorXd mean = residual.leftCols(frequency_count).rowwise().mean();
  const Eigen::VectorXd explained =
      jacobian * solve_symmetric(jacobian.transpose() * jacobian, jacobian.transpose() * mean);
  residual.leftCols(frequency_count).colwise() -= explained;
  return residual;
}

}  // namespace

Eigen::MatrixXf build_drift_factor(const Sensor& sensor, const MeasurementTable& table,
                                   const std::vector<double>& frequencies_hz, const WellModel& well_model,
                                   const DataSubspace& subspace, const DriftPrior& prior,
                                   const std::function<void(double)>& report_progress) {
  constexpr double kSolveFraction = 0.9;
  const std::array meshes{Mesh(sensor, kSampleResolutions[0]), Mesh(sensor, kSampleResolutions[1])};
  const std::array nominal{ElectrodeModel(deform_mesh(meshes[0], sensor, {})),
                           ElectrodeModel(deform_mesh(meshes[1], sensor, {}))};
  const int state_count = prior.states_per_well + 1;
  std::vector<Impedances> solutions(prior.well_count * state_count);
  const auto solve_state = [&](int index) {
    const int well = index / state_count;
    const Scene scene = draw_state(sensor, prior, well, index % state_count);
    const ElectrodeModel model(deform_mesh(meshes[well % 2], sensor, scene), nominal[well % 2]);
    solutions[index] = model.compute_impedances({}, compute_contacts(sensor, frequencies_hz, scene, kResidualContact));
  };
  parallel_for(static_cast<int>(solutions.size()), solve_state,
               [&](int count) { report_progress(kSolveFraction * count / std::ssize(solutions)); });

  const int symmetry_count = 2 * sensor.electrodes, pair_count = prior.well_count * prior.states_per_well;
  const int copy_count = std::min(symmetry_count, kMaxSampleCount / pair_count);
  const Eigen::Index channel_count = 2 * std::ssize(frequencies_hz);
  const Eigen::Index row_count = std::ssize(table);
  // The symmetric part and the rest are uncorrelated, and are sampled apart. A central spheroid lies in the symmetric
  // part, so none of its directions is truncated.
  Eigen::MatrixXd symmetric(subspace.get_rank() * channel_count, pair_count);
  Eigen::MatrixXd asymmetric(symmetric.rows(), pair_count * copy_count);
  parallel_for(pair_count, [&](int pair) {
    const int well = pair / prior.states_per_well;
    const std::array states{0, 1 + pair % prior.states_per_well};
    const auto compare = [&](const std::array<Eigen::MatrixXcd, 2>& values) -> Eigen::VectorXd {
      return compute_geometry_residual(values[0], values[1], well_model, subspace, prior).reshaped();
    };
    auto own = asymmetric.middleCols(pair * copy_count, copy_count);
    const Eigen::MatrixXcd zero = Eigen::MatrixXcd::Zero(row_count, channel_count / 2);
    std::array means{zero, zero}, values = means;
    for (int symmetry = 0; symmetry < symmetry_count; ++symmetry) {
      for (int side = 0; side < 2; ++side) {
        values[side] =
            measure_symmetric_copy(solutions[well * state_count + states[side]], table, sensor.electrodes, symmetry);
        means[side] += values[side] / symmetry_count;
      }
      const int copy = (symmetry + pair * copy_count) % symmetry_count;
      if (copy < copy_count) own.col(copy) = compare(values);
    }
    const Eigen::VectorXd mean_residual = compare(means);
    own = (own.colwise() - mean_residual) / std::sqrt(pair_count * copy_count);
    symmetric.col(pair) = mean_residual / std::sqrt(pair_count);
  });
  const SingularVectors svd = compute_truncated_svd(
      asymmetric, std::min(kMaxDriftRank, prior.directions_per_electrode * sensor.electrodes), 1e-7);
  Eigen::MatrixXd factor(symmetric.rows(), pair_count + svd.values.size());
  factor << symmetric, svd.left * svd.values.asDiagonal();
  const Eigen::MatrixXd lifted = subspace.lift(factor.reshaped(subspace.get_rank(), channel_count * factor.cols()));
  report_progress(1);
  return lifted.reshaped(row_count * channel_count, factor.cols()).cast<float>();
}

}  // namespace eit
