#include "recon/preprocess/geometry_fit.h"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "tests/recon/estimators/well_rig.h"

namespace eit::test {

TEST_CASE("a baseline gives the depth, and the effect of the electrodes' offsets and the tilt at another depth") {
  const Layout layout{single_ended_table(16, 0), {8e4}};
  const FourTerminal four_terminal(kWell, layout.table);
  const WellModel model(kWell, four_terminal.table(), get_shared_cache().get(), [](double) {});
  const Simulator simulator(kWell, layout, 1e-4, 0.005, Simulator::MeshDensity::kMedium);
  const Eigen::VectorXd uniform = model.compute_measurements({}), weights = measurement_weights(uniform);
  const std::vector<int> rows = list_all_rows(uniform.size());
  const auto make_reference = [&](const Eigen::MatrixXcd& values) {
    return Reference(values, uniform, rows, Reference::get_plain_ratio_options());
  };

  RealisticWell::Options options = kSevereWell;
  options.channel_gain_sd = 0;
  Scene scene = RealisticWell(kWell, 1, 31, options).get_scene(0);
  const Reference reference = make_reference(four_terminal.values(simulator.measure(scene)));
  const GeometryReference geometry_reference(model, reference.get_normalized().col(0), uniform, weights, rows);
  const WellGeometry baseline = geometry_reference.get_baseline_fit().geometry;
  CHECK(baseline.log_depth == Catch::Approx(std::log(scene.depth)).margin(0.02));
  CHECK(baseline.meniscus == Catch::Approx(scene.imperfections.meniscus).margin(0.03));

  scene.depth *= 1.08;
  const Eigen::MatrixXcd values = four_terminal.values(simulator.measure(scene));
  const PreprocessedFrame frame = reference.compare(values, rows);
  const WellGeometry later =
      geometry_reference.fit_frame(reference.normalize(values, 0), frame.common_gain[0]).geometry;
  CHECK(later.log_depth - baseline.log_depth == Catch::Approx(std::log(1.08)).margin(0.003));
  const auto measure_residual = [&](const Eigen::VectorXd& predicted) {
    const Eigen::ArrayXd residual = weights.cwiseProduct(frame.change.real() - predicted);
    const Eigen::ArrayXd gain_pattern = weights.cwiseProduct(uniform).normalized();
    return (residual - gain_pattern * (gain_pattern * residual).sum()).matrix().norm();
  };
  const Eigen::VectorXd symmetric_change = make_reference(model.compute_measurements(baseline))
                                               .compare(model.compute_measurements(later), rows)
                                               .change.real();
  CHECK(measure_residual(geometry_reference.compute_change(later)) < 0.4 * measure_residual(symmetric_change));
}

}  // namespace eit::test
