#include "tools/emulator/culture.h"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "protocol/util/error.h"

using namespace eit;
using namespace eit::emulator;

namespace {

double compute_distance(const std::vector<std::complex<float>>& a, const std::vector<std::complex<float>>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::norm(a[i] - b[i]);
  return std::sqrt(sum);
}

void wait_until_ready(const Culture& culture) {
  while (!culture.ready()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace

TEST_CASE("The spheroid grows from 0.7 to 1.4 mm, resists less at high frequencies, and dies") {
  const std::vector<KeyFrame> keys = make_cycle(make_time_course(Sensor{}, {1e3, 1e6}, 1));
  const auto get_spheroid = [&](double seconds) {
    return std::ranges::find_if(
               keys, [&](const KeyFrame& key) { return key.seconds == seconds && !key.scene.inclusions.empty(); })
        ->scene.inclusions[0];
  };
  CHECK(15 * get_spheroid(0).half_width == Catch::Approx(0.7));
  CHECK(15 * get_spheroid(30).half_width == Catch::Approx(1.4));
  CHECK(get_spheroid(30).conductivity[0] + 0.2 < get_spheroid(30).conductivity[1]);
  CHECK(get_spheroid(30).conductivity[1] < 1);
  CHECK(get_spheroid(30).susceptance[1] > 0);
  CHECK(get_spheroid(45).conductivity[0] > get_spheroid(30).conductivity[0] + 0.3);
  CHECK(keys.front().scene.inclusions.empty());
  CHECK(keys.back().scene.inclusions.empty());
}

TEST_CASE("The cycle is interpolated only between similar wells, also where it wraps around") {
  std::vector<KeyFrame> keys = make_cycle(make_time_course(Sensor{.shape = Sensor::Shape::kWell}, {1e4}, 1));
  keys.push_back({kCycleSeconds, keys.front().scene});
  std::vector<double> step_seconds;
  for (std::size_t index = 1; index < keys.size(); ++index) {
    const KeyFrame &previous = keys[index - 1], &key = keys[index];
    REQUIRE(key.seconds >= previous.seconds);
    if (key.seconds == previous.seconds) {
      step_seconds.push_back(key.seconds);
      continue;
    }
    CHECK(key.scene.inclusions.size() == previous.scene.inclusions.size());
    CHECK(key.scene.depth == Catch::Approx(previous.scene.depth).epsilon(0.06));
    CHECK(key.scene.medium == Catch::Approx(previous.scene.medium).epsilon(0.08));
  }
  // Seeding, the medium change, and removal.
  CHECK(step_seconds == std::vector{0.0, 40.0, 55.0});
}

TEST_CASE("An ideal sensor has no imperfections and no drift") {
  for (const KeyFrame& key : make_cycle(make_time_course(Sensor{}, {1e4}, std::nullopt))) {
    CHECK(key.scene.imperfections == Imperfections{});
    CHECK(key.scene.medium == 1);
    CHECK(key.scene.depth == 1);
  }
}

TEST_CASE("The culture is empty at first, with fresh noise, and then follows the forward model") {
  const std::optional<int> well_seed = GENERATE(std::optional(2), std::optional<int>());
  const Layout layout{single_ended_table(16, 1), {20e3}};
  const Simulator simulator(Sensor{}, layout, 2e-4, well_seed ? kRealisticWellContact : 0.1);
  const TimeCourse course = make_time_course(Sensor{}, layout.frequencies_hz, well_seed);
  const auto empty = simulator.measure(course.compute_empty_scene(0)).volts;
  const auto seeded = simulator.measure(course.compute_scene(0)).volts;
  const auto after_6_h = simulator.measure(course.compute_scene(6)).volts;
  const double tolerance = 0.05 * compute_distance(empty, seeded);

  Culture culture({.sensor = Sensor{}, .well_seed = well_seed, .empty_period = {.min_frame_count = 40}, .snr_db = 120});
  culture.prepare(layout, 2e-4, 0.1);
  wait_until_ready(culture);
  CHECK(compute_distance(culture.measure(0), culture.measure(1)) > 0);
  CHECK(compute_distance(culture.measure(39), empty) < tolerance);

  // The cycle waits for its solver, so it may stay at 0 h for some frame sets. One step is then 5 s, or 6 h.
  auto volts = empty;
  for (int frame = 40; std::min(compute_distance(volts, empty), compute_distance(volts, seeded)) < tolerance; ++frame) {
    volts = culture.measure(frame);
  }
  CHECK(compute_distance(volts, after_6_h) < tolerance);
  CHECK(compute_distance(culture.measure(0), empty) < tolerance);

  CHECK_THROWS_AS(culture.prepare({single_ended_table(32, 0), {20e3}}, 2e-4, 1), InputError);
}
