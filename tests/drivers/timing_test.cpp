#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <random>

#include "drivers/frame_rate_meter.h"
#include "drivers/unit_clock.h"

namespace {

using eit::UnitClock;

UnitClock::TimePoint make_host_time(double seconds) {
  return UnitClock::TimePoint(std::chrono::round<UnitClock::Duration>(std::chrono::duration<double>(1000 + seconds)));
}

double get_host_seconds(UnitClock::TimePoint time) {
  return std::chrono::duration<double>(time - make_host_time(0)).count();
}

}  // namespace

TEST_CASE("A unit's timestamps give the true times despite drift, jitter, stalls and a wrap") {
  constexpr double kPeriodS = 0.05;
  const double drift = GENERATE(-200e-6, 0.0, 200e-6);
  const double stall_start_s = GENERATE(0.01, 9.99, 10.01, 47.3);
  UnitClock clock(make_host_time(0));
  // The counter wraps 50 s into the run.
  const std::uint32_t first_ms = stall_start_s < 1 ? 0 : UINT32_MAX - 50'000;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> delay_s(0, 0.02);
  double arrival_s = 0;
  double previous_s = 0;
  for (int frame = 1; frame < 12'000; ++frame) {
    const double true_s = frame * kPeriodS;
    const bool is_stalled = true_s >= stall_start_s && true_s < stall_start_s + 15;
    arrival_s = std::max(arrival_s + 1e-3, is_stalled ? stall_start_s + 15 : true_s + delay_s(random));
    const std::uint32_t counter_ms = first_ms + static_cast<std::uint32_t>(1000 * true_s * (1 + drift));
    const double time_s = get_host_seconds(clock.counter_to_host_time(counter_ms, make_host_time(arrival_s)));
    CAPTURE(drift, stall_start_s, frame);
    REQUIRE((time_s > previous_s && time_s <= arrival_s + 1e-9));
    REQUIRE(std::abs(time_s - true_s) < 0.021);
    previous_s = time_s;
  }
}

TEST_CASE("A unit's clock that restarts, stands still or pauses is anchored again") {
  UnitClock clock(make_host_time(0));
  const auto convert = [&](std::uint32_t counter_ms, double arrival_s) {
    return get_host_seconds(clock.counter_to_host_time(counter_ms, make_host_time(arrival_s)));
  };
  CHECK(convert(1000, 1.5) == Catch::Approx(1));
  CHECK(convert(0, 2) == Catch::Approx(2));
  CHECK(convert(0, 3) == Catch::Approx(3));
  // It pauses for 5 s, and then runs on.
  for (int second = 1; second < 25; ++second) convert(1000 * second, 8 + second);
  CHECK(convert(25'000, 33) == Catch::Approx(33));
}

TEST_CASE("The frame rate is measured between the ticks of a millisecond clock, and across gaps") {
  eit::FrameRateMeter meter;
  std::vector<double> rates;
  for (int frame = 0; frame < 400; ++frame) {
    if (frame % 50 == 25) continue;
    if (frame == 200) meter.skip_interval();
    const double time_s = std::floor(1000 * frame / 38.7) / 1000 + (frame < 200 ? 0 : 60);
    if (const auto rate = meter.add(make_host_time(time_s))) rates.push_back(*rate);
  }
  REQUIRE(rates.size() >= 9);
  for (const double rate : rates) CHECK(rate == Catch::Approx(38.7).epsilon(0.003));
}
