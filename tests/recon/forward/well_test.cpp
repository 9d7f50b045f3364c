#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/recon/forward/analytic.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;

TEST_CASE("small floor electrodes match the series solution") {
  Sensor sensor = kWell;
  sensor.electrode_width_mm = sensor.electrode_length_mm = 0.15;
  const MeasurementTable table = four_terminal_table(sensor);
  CHECK(distance(ForwardOperator(sensor, table, {32}).uniform(), analytic_well(sensor, table)) < 0.01);
}

TEST_CASE("wall electrodes of the liquid's full height make a well a disc") {
  const Sensor& sensor = kDiscLikeWell;
  const MeasurementTable table = four_terminal_table(sensor);
  const ForwardOperator well(sensor, table, {});
  const ForwardOperator disc({}, table, {});
  CHECK(distance(well.uniform() * sensor.radii(sensor.height_mm), disc.uniform()) < 0.005);
  const auto pixels = pixels_of({}, [](double x, double y) { return std::hypot(x - 0.3, y) < 0.3 ? 0.3 : 1; });
  CHECK(distance(change(well.solve(pixels), well.uniform()), change(disc.solve(pixels), disc.uniform())) < 0.02);
}

TEST_CASE("a well converges as its mesh is refined") {
  const MeasurementTable table = four_terminal_table(kWell);
  const auto at = [&](double size) {
    return PixelModel(kWell, {size, 4 * size, 12 * size, 1.5 * size}, table, {32}).uniform(0.1);
  };
  const Eigen::VectorXd finest = at(0.033);
  CHECK(distance(at(0.06), finest) < distance(at(0.12), finest) / 2);
}

TEST_CASE("a well's solve follows the finer simulator where the linear model does not") {
  const Bench bench(kWell);
  const ForwardOperator model(kWell, bench.four_terminal.table(), {128});
  const Scene scene{{{.x = 0.3, .y = -0.2, .half_width = 0.3, .half_height = 0.25, .conductivity = {0.3}}}};
  const Eigen::VectorXd expected = change(bench.measure(scene), bench.measure({}));
  const std::vector<float> pixels = conductivity(bench.simulator.truth(scene, {128}), {128});
  CHECK(distance(change(model.solve(pixels), model.uniform()), expected) < 0.03);
  const Eigen::VectorXf step = Eigen::VectorXf::Map(pixels.data(), std::ssize(pixels)).array() - 1;
  CHECK(distance((model.sensitivity() * step).cast<double>().cwiseQuotient(model.uniform()), expected) > 0.15);
}
