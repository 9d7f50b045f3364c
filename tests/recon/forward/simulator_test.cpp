#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>

#include "recon/math/median.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;
using Catch::Approx;
using Shape = Inclusion::Shape;

namespace {

/// Of the first image, over the sensor, in square radii.
double integral(const std::vector<float>& images) {
  return std::accumulate(images.begin(), images.begin() + 64 * 64, 0.0) / (32 * 32);
}

}  // namespace

TEST_CASE("true images have each shape's area and place") {
  const auto [shape, area] = GENERATE(std::pair{Shape::kEllipse, std::numbers::pi}, std::pair{Shape::kBox, 4.0},
                                      std::pair{Shape::kTriangle, 2.0});
  const Bench bench({});
  const std::vector<float> image = bench.simulator.truth({{{shape, 0.25, 0.5, 0.3, 0.1, 0.4, {0.5}}}}, {});
  CHECK(integral(image) == Approx(-0.5 * area * 0.3 * 0.1).epsilon(0.005));
  CHECK(image[16 * 64 + 40] == Approx(-0.5));
}

TEST_CASE("later objects cover earlier ones") {
  const Scene scene{{{.shape = Shape::kBox, .conductivity = {3}}, {.shape = Shape::kBox, .conductivity = {0.5}}}};
  const Bench bench({});
  CHECK(bench.simulator.truth(scene, {}) == bench.simulator.truth({{scene.inclusions[1]}}, {}));
  CHECK(distance(bench.measure(scene), bench.measure({{scene.inclusions[1]}})) < 1e-6);
}

TEST_CASE("a sphere's image is its volume spread over the imaged layer") {
  const Scene scene{{{.shape = Shape::kSphere, .x = 0.3, .half_width = 0.1, .conductivity = {0.2}}}};
  const double volume = 4 * std::numbers::pi / 3 * 0.001;
  CHECK(integral(Bench(kWell).simulator.truth(scene, {})) ==
        Approx(-0.8 * volume / kWell.radii(kWell.layer_mm)).epsilon(0.005));
}

TEST_CASE("each frequency sees its own conductivity, in realistic volts") {
  const Layout layout{single_ended_table(16, 0), {1e4, 2e4, 4e4}};
  const Simulator simulator({}, layout, 1e-4);
  const FourTerminal four_terminal({}, layout.table);
  CHECK(simulator.measure({}).volts[0].real() == Approx(0.2).epsilon(0.01));
  const Eigen::MatrixXd empty = four_terminal.values(simulator.measure({})).real();
  const Eigen::MatrixXd full = four_terminal.values(simulator.measure({{{.conductivity = {0.2, 0.2, 1}}}})).real();
  CHECK(distance(full.col(0), empty.col(0)) > 0.01);
  CHECK(full.col(1) == full.col(0));
  CHECK(distance(full.col(2), empty.col(2)) < 1e-6);
  const Eigen::MatrixXd warm = four_terminal.values(simulator.measure({.medium = 1.1})).real();
  CHECK(distance(1.1 * warm.col(0), empty.col(0)) < 0.003);
}

TEST_CASE("noise has the stated level in four-electrode measurements") {
  const MeasurementTable table = GENERATE(single_ended_table(16, 0), four_terminal_table({}));
  const Simulator simulator({}, {table, std::vector<double>(16, 1e4)}, 1e-4);
  const FourTerminal four_terminal({}, table);
  FrameSet frame = simulator.measure({});
  const Eigen::MatrixXd clean = four_terminal.values(frame).real();
  std::mt19937 random(1);
  simulator.add_noise(frame, 40, random);
  const double rms = std::sqrt((four_terminal.values(frame).real() - clean).array().square().mean());
  const Eigen::VectorXd sizes = clean.col(0).cwiseAbs();
  CHECK(rms / median(sizes) == Approx(0.01).epsilon(0.05));
}
