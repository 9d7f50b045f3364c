#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "protocol/util/error.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;

namespace {

/// The default sensor, carrying a matrix as a user would bring it.
Sensor carrying(const RowMatrix& matrix, Grid grid, double mirror = 1) {
  const auto x = pixels_of(grid, [&](double at, double) { return 7.5 * mirror * at; });
  const auto y = pixels_of(grid, [](double, double at) { return 7.5 * at; });
  return {.own_sensitivity = std::make_shared<OwnSensitivity>(OwnSensitivity{
              {x.begin(), x.end()}, {y.begin(), y.end()}, {matrix.data(), matrix.data() + matrix.size()}})};
}

/// What a faint, smooth object at `x` does.
Eigen::VectorXd response(const ForwardOperator& model, double x) {
  const auto blob = [&](double u, double v) {
    return 1 - 0.01 * std::exp(-std::pow(std::hypot(u - x, v - 0.2) / 0.3, 2));
  };
  return model.solve(pixels_of({}, blob)) - model.uniform();
}

}  // namespace

TEST_CASE("a user's matrix serves at any grid, unit, sign and row scaling") {
  const MeasurementTable table = four_terminal_table({}, GENERATE(0, 2));
  const Grid theirs{GENERATE(40, 100)};
  RowMatrix matrix = ForwardOperator({}, table, theirs).sensitivity();
  if (GENERATE(false, true)) {
    matrix *= -1e-6F;
  } else {
    matrix.array().colwise() /= matrix.rowwise().sum().array().eval();
  }
  const ForwardOperator own(carrying(matrix, theirs), table, {});
  CHECK(distance(response(own, 0.4), response(ForwardOperator({}, table, {}), 0.4)) < 0.02);
}

TEST_CASE("a user's matrix may leave out reciprocal rows, and its pixel positions count") {
  const MeasurementTable table = four_terminal_table({});
  MeasurementTable half = table;
  std::erase_if(half, [](const Measurement& row) { return row.plus < row.source; });
  REQUIRE(half.size() == 104);
  const ForwardOperator own(carrying(ForwardOperator({}, half, {}).sensitivity(), {}, -1), table, {});
  CHECK(distance(response(own, -0.4), response(ForwardOperator({}, table, {}), 0.4)) < 0.02);

  const ForwardOperator of_half(carrying(ForwardOperator({}, table, {}).sensitivity(), {}), half, {});
  CHECK(distance(response(of_half, 0.4), response(ForwardOperator({}, half, {}), 0.4)) < 0.02);
}

TEST_CASE("a user's matrix that cannot serve is refused") {
  const MeasurementTable table = four_terminal_table({});
  const Eigen::Index pixels = std::ssize(Grid{32}.inside_pixels());
  CHECK_THROWS_AS(ForwardOperator(carrying(RowMatrix::Ones(100, pixels), {32}), table, {}), InputError);
  CHECK_THROWS_AS(ForwardOperator(carrying(RowMatrix::Zero(208, pixels), {32}), table, {}), InputError);
  CHECK_THROWS_AS(ForwardOperator({.sensitivity_file = "never-read.csv"}, table, {}), InputError);
}
