#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>

#include "config/settings.h"
#include "drivers/files/own_sensitivity.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// A 15 mm sensor of 8 electrodes, each 1 mm wide, with more keys.
Sensor read(const ScratchDirectory& scratch, const std::string& keys) {
  std::ofstream(scratch.path / "settings.json")
      << R"({"sensor": {"diameter_mm": 15, "electrodes": 8, "electrode_width_mm": 1, )" << keys << "}}";
  Sensor sensor = load_settings(scratch.path / "settings.json").sensor;
  load_own_sensitivity(sensor);
  return sensor;
}

const std::string kWall = R"("shape": "well", "height_mm": 4, "electrodes_on": "wall")";
const std::string kFloor = R"("shape": "well", "height_mm": 4, "electrodes_on": "floor", "electrode_length_mm": 2)";

}  // namespace

TEST_CASE("the example wells are complete daemon settings") {
  const int diameter_mm = GENERATE(10, 15);
  const Settings settings = load_settings(std::format("{}/well-{}mm.json", EITD_EXAMPLES, diameter_mm));
  CHECK(settings.sensor.diameter_mm == diameter_mm);
  CHECK(settings.sensor.floor_electrodes());
  CHECK(settings.source.has_value());
}

TEST_CASE("the layer and wall electrodes reach the surface by default, and channels count from 1") {
  const Sensor sensor = read({}, kWall + R"(, "channel_map": [2, 3, 1, 4, 5, 6, 7, 8])");
  CHECK(sensor.layer_mm == 4);
  CHECK(sensor.electrode_length_mm == 4);
  CHECK(sensor.wired({0, 1, 2, kGround}) == Measurement{1, 2, 0, kGround});
}

TEST_CASE("an impossible sensor is refused by the name of its key") {
  const auto [keys, key] = GENERATE(table<std::string, std::string>({
      {R"("height_mm": 3)", "sensor.height_mm"},
      {R"("shape": "well", "height_mm": 3)", "sensor.electrodes_on"},
      {R"("shape": "well", "height_mm": 3000)", "sensor.height_mm"},
      {kWall + R"(, "layer_mm": 5)", "sensor.layer_mm"},
      {kWall + R"(, "electrode_length_mm": 5)", "sensor.electrode_length_mm"},
      {kWall + R"(, "electrode_ring_mm": 12)", "sensor.electrode_ring_mm"},
      {kFloor, "sensor.electrode_ring_mm"},
      {kFloor + R"(, "electrode_ring_mm": 14)", "sensor.electrode_ring_mm"},
      {kFloor + R"(, "electrode_ring_mm": 1)", "sensor.electrode_ring_mm"},
      {kFloor + R"(, "electrode_ring_mm": 4)", "sensor.electrode_width_mm"},
      {R"("channel_map": [1, 2, 3])", "sensor.channel_map"},
      {R"("channel_map": [0, 1, 2, 3, 4, 5, 6, 7])", "sensor.channel_map"},
      {R"("channel_map": [1, 1, 3, 4, 5, 6, 7, 8])", "sensor.channel_map"},
      {R"("sensitivity_file": "j.csv")", "sensor.pixels_file"},
  }));
  CHECK_THROWS_WITH(read({}, keys), ContainsSubstring(key));
}

TEST_CASE("every well that the settings accept has a sound model") {
  const ScratchDirectory scratch;
  std::mt19937 random(GENERATE(1, 2, 3, 4, 5, 6));
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution<>()(random));
  };
  const double height = between(0.05, 30);
  const double length = between(0.05, 5);
  const std::string electrodes = random() % 3 == 0
                                     ? std::format(R"("wall", "electrode_length_mm": {})", std::min(length, height))
                                     : std::format(R"("floor", "electrode_length_mm": {}, "electrode_ring_mm": {})",
                                                   length, std::min(between(length + 2.7, 20), 15 - length));
  const Sensor sensor =
      read(scratch, std::format(R"("shape": "well", "height_mm": {}, "layer_mm": {}, "electrodes_on": {})", height,
                                std::min(between(0.01, 30), height), electrodes));
  const ForwardOperator model(sensor, four_terminal_table(sensor), {32});
  CHECK(model.sensitivity().allFinite());
  // Under adjacent drive every measurement has one sign, and rises with the resistance.
  CHECK(model.uniform().maxCoeff() < 0);
  CHECK(model.solve(pixels_of({32}, [](double, double) { return 0.5; })).sum() < model.uniform().sum());
}

TEST_CASE("a user's matrix and pixels are read either way round, or refused with the reason") {
  const ScratchDirectory scratch;
  const auto load = [&](const char* matrix, const char* pixels) {
    std::ofstream(scratch.path / "j.csv") << matrix;
    std::ofstream(scratch.path / "xy.csv") << pixels;
    return *read(scratch, R"("sensitivity_file": "j.csv", "pixels_file": "xy.csv")").own_sensitivity;
  };
  const char* matrix = "1,2,4\n3,5,6\n";
  const char* pixels = "x,y\n7,0\n0,1\n-3,2\n";
  for (const OwnSensitivity& own : {load(matrix, pixels), load("1 3\n2 5\n4 6\n", "7 0 -3\n0 1 2\n"),
                                    load(",0,1,2\n0,1,2,4\n1,3,5,6\n", ",0,1\n0,7,0\n1,0,1\n2,-3,2\n")}) {
    CHECK(own.values == std::vector<float>{1, 2, 4, 3, 5, 6});
    CHECK(own.x_mm == std::vector<double>{7, 0, -3});
    CHECK(own.y_mm == std::vector<double>{0, 1, 2});
  }
  CHECK_THROWS_WITH(load(matrix, "0.007 0\n0 0.001\n0 0\n"), ContainsSubstring("in mm"));
  CHECK_THROWS_WITH(load(matrix, "7 0 0\n0 1 0\n0 0 0\n"), ContainsSubstring("needs two"));
  CHECK_THROWS_WITH(load("1 2\n3 4\n", pixels), ContainsSubstring("lists 3 pixels"));
  CHECK_THROWS_WITH(load("1 2 4\n3 nan 6\n", pixels), ContainsSubstring("row 2, column 2"));
}
