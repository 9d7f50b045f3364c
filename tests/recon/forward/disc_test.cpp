#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <map>

#include "recon/forward/contact.h"
#include "recon/forward/pixel_model.h"
#include "tests/recon/forward/analytic.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;

TEST_CASE("a uniform disc matches the solution for point electrodes") {
  const int electrodes = GENERATE(8, 13, 16, 32);
  const int skip = GENERATE(0, 2);
  const Sensor sensor{.electrodes = electrodes, .electrode_width_mm = 2.0 / electrodes};
  const MeasurementTable table = four_terminal_table(sensor, skip);
  CHECK(distance(ForwardOperator(sensor, table, {32}).uniform(), analytic_disc(sensor, table)) < 0.01);
}

TEST_CASE("a concentric inclusion matches the series solution") {
  const double inside = GENERATE(0.1, 0.5, 4.0);
  const Sensor sensor{.electrode_width_mm = 0.1};
  const MeasurementTable table = four_terminal_table(sensor);
  const Eigen::VectorXd expected = change(analytic_disc(sensor, table, 0.5, inside), analytic_disc(sensor, table));

  const ForwardOperator model(sensor, table, {128});
  const auto pixels = pixels_of({128}, [&](double x, double y) { return std::hypot(x, y) < 0.5 ? inside : 1; });
  CHECK(distance(change(model.solve(pixels), model.uniform()), expected) < 0.015);

  const Bench bench(sensor);
  const Scene scene{{{.half_width = 0.5, .half_height = 0.5, .conductivity = {inside}}}};
  CHECK(distance(change(bench.measure(scene), bench.measure({})), expected) < 0.008);
}

TEST_CASE("any conductivity obeys reciprocity, and the sensitivity is the derivative") {
  const Sensor sensor = GENERATE(Sensor{}, kWell);
  const MeasurementTable table = four_terminal_table(sensor);
  const ForwardOperator model(sensor, table, {32});
  CHECK(distance(model.solve(pixels_of({32}, [](double, double) { return 1; })), model.uniform()) < 1e-12);

  std::mt19937 random(1);
  const Eigen::VectorXd values =
      model.solve(pixels_of({32}, [&](double, double) { return std::lognormal_distribution<>()(random); }));
  std::map<Measurement, double> value_of;
  for (int i = 0; i < values.size(); ++i) value_of[table[i]] = values[i];
  for (const auto& [row, value] : value_of) {
    REQUIRE(std::abs(value_of.at({row.plus, row.minus, row.source, row.sink}) / value - 1) < 1e-5);
  }

  const Eigen::VectorXf step = Eigen::VectorXf::NullaryExpr(
      model.sensitivity().cols(), [&] { return std::normal_distribution<float>(0, 0.002F)(random); });
  const auto solve = [&](const Eigen::VectorXf& at) { return model.solve(std::vector<float>(at.begin(), at.end())); };
  const Eigen::VectorXd central = (solve(1 + step.array()) - solve(1 - step.array())) / 2;
  CHECK(distance((model.sensitivity() * step).cast<double>(), central) < 1e-3);
}

TEST_CASE("every grid covers the whole sensor") {
  const MeasurementTable table = four_terminal_table({});
  const ForwardOperator model({}, table, {GENERATE(32, 64, 128)});
  CHECK(model.sensitivity().cwiseAbs().colwise().sum().minCoeff() > 0);
  // Voltages fall as the conductivity of everything rises; only the contacts stay as they are.
  CHECK(distance(-model.sensitivity().rowwise().sum().cast<double>(), model.uniform()) < 0.03);
}

TEST_CASE("a disc converges as its mesh is refined") {
  const MeasurementTable table = four_terminal_table({});
  const auto at = [&](double size) { return PixelModel({}, {size, 2 * size, 8 * size}, table, {32}).uniform(0.1); };
  const Eigen::VectorXd finest = at(0.01);
  CHECK(distance(at(0.03), finest) < distance(at(0.12), finest) / 4);
  CHECK(distance(ForwardOperator({}, table, {32}).uniform(), finest) < 0.003);
}

TEST_CASE("electrodes are where the settings put them") {
  Sensor sensor = GENERATE(Sensor{}, kWell);
  sensor.first_electrode_deg = 30;
  sensor.clockwise = GENERATE(false, true);
  // Electrodes 3 to 6 are centred 78.75 degrees from the first.
  const double angle = (sensor.clockwise ? -48.75 : 108.75) * std::numbers::pi / 180;
  const Eigen::VectorXf weights = ForwardOperator(sensor, {{2, 3, 4, 5}}, {}).sensitivity().row(0).cwiseAbs();
  const auto moment = [&](auto at) {
    return weights.dot(Eigen::VectorXf::Map(pixels_of({}, at).data(), weights.size()));
  };
  const double found =
      std::atan2(moment([](double, double y) { return y; }), moment([](double x, double) { return x; }));
  CHECK(std::abs(found - angle) < 0.02);
}

TEST_CASE("the contact impedance is found whatever the sample's sign, scale and faults") {
  const Sensor sensor{.electrode_width_mm = 2.2};
  const double contact = GENERATE(0.01, 2.0);
  const Bench bench(sensor, contact);
  const MeasurementTable& table = bench.four_terminal.table();
  const Eigen::VectorXd clean = bench.measure({});
  Eigen::VectorXd sample = -300 * bench.measure({{{.x = 0.2, .half_width = 0.1, .conductivity = {0.5}}}});
  std::mt19937 random(2);
  for (int i = 0; i < sample.size(); ++i) {
    sample[i] *= std::normal_distribution<>(1, 0.005)(random);
    if (table[i].plus == 5 || table[i].minus == 5) sample[i] = std::normal_distribution<>(0, 50)(random);
  }
  sample[0] = NAN;
  const auto error = [&](std::span<const double> given) {
    return distance(ForwardOperator(sensor, table, {32}, given).uniform().normalized(), clean.normalized());
  };
  CHECK(error(as_span(sample)) < 0.6 * error({}));
}

TEST_CASE("a sample that says nothing leaves the typical contact impedance") {
  const MeasurementTable table = four_terminal_table({});
  std::mt19937 random(3);
  const double size = GENERATE(0.0, 1.0);
  const Eigen::VectorXd noise =
      Eigen::VectorXd::NullaryExpr(208, [&] { return size * std::normal_distribution<>()(random); });
  CHECK(ForwardOperator({}, table, {32}, as_span(noise)).uniform() == ForwardOperator({}, table, {32}).uniform());
}

TEST_CASE("perfect insulators and conductors give finite measurements") {
  const ForwardOperator model({}, four_terminal_table({}), {32});
  CHECK(model.solve(pixels_of({32}, [](double x, double) { return x < 0 ? 0 : INFINITY; })).allFinite());
}
