#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>

#include "protocol/util/error.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;

TEST_CASE("single-ended rows become differences of neighbours away from the drive") {
  CHECK(four_terminal_table({}).size() == 16 * 13);
  CHECK(four_terminal_table({}, 2).size() == 16 * 12);
  CHECK(four_terminal_table({.electrodes = 64}).size() == 64 * 61);

  MeasurementTable reported;  // With 32 channels, of which 16 are connected.
  for (int source = 0; source < 16; ++source) {
    for (int plus = 0; plus < 32; ++plus) reported.push_back({source, (source + 1) % 16, plus, kGround});
  }
  FrameSet frame;
  for (const float frequency : {1.F, 2.F}) {
    for (const Measurement& row : reported) frame.volts.emplace_back(frequency * row.plus * row.plus, -row.plus);
  }
  const FourTerminal four_terminal({}, reported);
  REQUIRE(four_terminal.table() == four_terminal_table({}));
  CHECK(four_terminal.table()[0] == Measurement{0, 1, 2, 3});
  CHECK(four_terminal.table()[25] == Measurement{1, 2, 15, 0});
  CHECK(four_terminal.values(frame)(0, 0) == std::complex<double>(4 - 9, 1));
  CHECK(four_terminal.values(frame)(25, 1) == std::complex<double>(450, -15));
}

TEST_CASE("differential rows pass through unless they touch the drive") {
  const FourTerminal four_terminal({.electrodes = 8}, {{0, 4, 7, 2}, {0, 4, 4, 5}, {6, 7, 1, 0}});
  CHECK(four_terminal.table() == MeasurementTable{{0, 4, 7, 2}, {6, 7, 1, 0}});
  CHECK(four_terminal.values({.volts = {1, 2, 3}}) == Eigen::Vector2cd(1, 3));
}

TEST_CASE("a table for another sensor is refused") {
  CHECK_THROWS_AS(FourTerminal({.electrodes = 32}, single_ended_table(16, 0)), InputError);
  CHECK_THROWS_AS(FourTerminal({.electrodes = 16}, single_ended_table(32, 0)), InputError);
  CHECK_THROWS_AS(FourTerminal({.electrodes = 8}, {{0, 7, 2, 8}}), InputError);
  CHECK_THROWS_AS(FourTerminal({.electrodes = 8}, {{0, 7, 0, 7}}), InputError);
  CHECK_THROWS_AS(FourTerminal({.electrodes = 8}, {{-1, 7, 2, 3}}), InputError);
  CHECK_THROWS_AS(FourTerminal({}, {}), InputError);
}

TEST_CASE("the channel map undoes any wiring") {
  Sensor sensor{.channel_map = std::vector<int>(16)};
  std::ranges::iota(sensor.channel_map, 0);
  std::ranges::shuffle(sensor.channel_map, std::mt19937(GENERATE(1, 2, 3)));
  const Bench miswired(sensor);
  const MeasurementTable& table = miswired.four_terminal.table();
  CHECK(table[0].source == sensor.channel_map[0]);
  CHECK(std::ranges::all_of(table, [](const Measurement& row) { return row.minus == (row.plus + 1) % 16; }));

  const Scene scene{{{.x = 0.4, .y = 0.3, .conductivity = {0.2}}}};
  const FrameSet direct = Simulator({}, {table, {1e4}}, 1e-4).measure(scene);
  CHECK(distance(miswired.measure(scene), FourTerminal({}, table).values(direct).real()) < 1e-5);
}
