#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "recon/forward/deformation.h"
#include "recon/forward/electrode_model.h"
#include "recon/forward/ellipsoid.h"
#include "recon/forward/realistic_well.h"
#include "recon/forward/well_model.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;

namespace {

constexpr Resolution kTestResolution{.core = 0.07, .edge = 0.3, .growth = 0.6, .rise = 0.08};

Eigen::VectorXd solve_empty(const Mesh& mesh, const Sensor& sensor) {
  return measurements(ElectrodeModel(mesh).impedance(Eigen::VectorXd::Ones(mesh.cells()), 0.1),
                      four_terminal_table(sensor));
}

}  // namespace

TEST_CASE("a complex system that is a multiple of a real one has that one's impedance, divided by the multiple") {
  const ElectrodeModel model(Mesh({}, {.core = 0.1, .edge = 0.3, .growth = 0.5}));
  const Eigen::VectorXd first = Eigen::VectorXd::LinSpaced(model.mesh().cells(), 0.5, 1.5), second = first.reverse();
  const std::complex<double> factor(0.8, 0.5);
  Eigen::MatrixXcd admittivities(first.size(), 2), contacts(16, 2);
  admittivities << first * factor, second * std::conj(factor);
  contacts.col(0).setConstant(0.1 / factor);
  contacts.col(1).setConstant(0.3 / std::conj(factor));
  const auto impedances = model.compute_impedances(admittivities, contacts);
  const MeasurementTable table = four_terminal_table({});
  const Eigen::VectorXd expected_first = measurements(model.impedance(first, 0.1), table);
  const Eigen::VectorXd expected_second = measurements(model.impedance(second, 0.3), table);
  CHECK((measurements(impedances[0], table) * factor - expected_first).norm() < 2e-5 * expected_first.norm());
  CHECK((measurements(impedances[1], table) * std::conj(factor) - expected_second).norm() <
        2e-5 * expected_second.norm());
}

TEST_CASE("a deformed mesh agrees with one that is built for that geometry") {
  const Sensor sensor = GENERATE(kWell, kWallWell);
  const Mesh mesh(sensor, kTestResolution);
  CHECK(distance(solve_empty(deform_mesh(mesh, sensor, {}), sensor), solve_empty(mesh, sensor)) < 1e-9);
  Sensor deeper = sensor;
  deeper.height_mm *= 1.2;
  const Eigen::VectorXd expected = solve_empty(Mesh(deeper, kTestResolution), sensor);
  CHECK(distance(solve_empty(deform_mesh(mesh, sensor, {.depth = 1.2}), sensor), expected) <
        0.1 * distance(solve_empty(mesh, sensor), expected));

  // Moving every electrode along the ring by 0.1 mm turns the sensor.
  Scene turned;
  turned.imperfections.electrodes.assign(16, {.tangential_offset_mm = 0.1});
  const Mesh moved = deform_mesh(mesh, sensor, turned);
  for (std::size_t node = 0; node < mesh.plan.nodes.size(); ++node) {
    if (mesh.plan.electrode[node] == kNoElectrode) continue;
    REQUIRE((moved.plan.nodes[node] - mesh.plan.nodes[node]).norm() == Catch::Approx(sensor.radii(0.1)).epsilon(0.02));
  }
}

TEST_CASE("a meniscus keeps the liquid's volume, and meets the wall at its contact angle") {
  const Mesh mesh = deform_mesh(Mesh(kWell, kTestResolution), kWell, {.imperfections = {.meniscus = 0.4}});
  const Eigen::VectorXd surface = mesh.node_heights.rightCols(1);
  double volume = 0, area = 0;
  for (const auto& corners : mesh.plan.elements) {
    volume += area_of(sides_of(mesh.plan, corners)) * surface(corners).mean();
    area += area_of(sides_of(mesh.plan, corners));
  }
  CHECK(volume / area == Catch::Approx(kWell.radii(kWell.height_mm)).epsilon(0.002));
  const Eigen::Index wall = surface.size() - 1;
  Eigen::Index inner = wall;
  while (mesh.plan.nodes[inner].norm() > 0.999) --inner;
  CHECK((surface[wall] - surface[inner]) / (1 - mesh.plan.nodes[inner].norm()) == Catch::Approx(0.4).epsilon(0.08));
}

TEST_CASE("a realistic well is reciprocal but for its channels' gains, and its contacts are capacitive") {
  const Layout layout{single_ended_table(16, 0), {100, 1000}};
  const Simulator simulator(kWell, layout, 1e-4, 0.01, Simulator::MeshDensity::kMedium);
  const FrameSet frame = simulator.measure(RealisticWell(kWell, 2, 1, {.channel_gain_sd = 0}).get_scene(0));
  CHECK(std::abs((frame.volts[5] - frame.volts[6]) / (frame.volts[5 * 16] - frame.volts[5 * 16 + 1]) - 1.0F) < 1e-4);
  // At these frequencies the driven electrode's imaginary part is its contact's, which falls with frequency to the
  // power 0.85.
  CHECK(frame.volts[0].imag() < 0);
  CHECK(frame.volts[256].imag() / frame.volts[0].imag() == Catch::Approx(std::pow(10, -0.85)).epsilon(0.15));
}

TEST_CASE("a sphere's signature matches the finite element solution with that sphere in it") {
  const Bench bench(kWell);
  const MeasurementTable& table = bench.four_terminal.table();
  const FieldTable fields = WellModel(kWell, table, nullptr, [](double) {}).compute_fields({});
  const Eigen::VectorXd uniform = ForwardOperator(kWell, table, {32}).uniform(), empty = bench.measure({});
  for (const auto& [x_mm, y_mm] : {std::pair{0.5, -1.0}, {-3.2, 2.4}}) {
    Ellipsoid sphere{.radius_mm = 0.6};
    sphere.parameters.head<2>() << x_mm, y_mm;
    const double moment_mm3 = 4 * std::numbers::pi / 3 * 0.216 * polarisation(0.2, 3);
    const Scene scene{{{Inclusion::Shape::kSphere, kWell.radii(x_mm), kWell.radii(y_mm), 0.08, 0.08, 0, {0.2}}}};
    CHECK(distance(moment_mm3 * compute_signature(sphere, fields, kWell, table).cwiseQuotient(uniform),
                   change(bench.measure(scene), empty)) < 0.1);
  }
}
