#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <random>

#include "daemon/child.h"
#include "daemon/drift.h"
#include "daemon/experiment/clock.h"
#include "daemon/outage_detector.h"
#include "daemon/remote/subscription_meter.h"
#include "daemon/watchdog.h"
#include "protocol/util/descriptor.h"

using namespace eit;
using namespace std::chrono_literals;
using Catch::Approx;

TEST_CASE("An outage is timed by the wall clock only across a reboot, and never runs backwards") {
  constexpr std::int64_t kSecond = 1'000'000'000;
  const ClockReading before{"first boot", 500, 1000 * kSecond};
  CHECK(seconds_between(before, {"first boot", 530, 0}, 20) == 30);
  CHECK(seconds_between(before, {"second boot", 900, 4600 * kSecond}, 20) == Approx(3600));
  CHECK(seconds_between(before, {"second boot", 900, 0}, 20) == 20);
}

TEST_CASE("A gap between frame sets is an outage, unless none was expected") {
  OutageDetector detector;
  CHECK_FALSE(detector.add_arrival(100, 0.05));
  CHECK_FALSE(detector.add_arrival(100.25, 0.05));
  CHECK(detector.add_arrival(101, 0.05) == 0.75);
  detector.reset();
  CHECK_FALSE(detector.add_arrival(1000, 60));
  CHECK_FALSE(detector.add_arrival(1065, 60));
  CHECK(detector.add_arrival(1185, 60) == 120);
}

TEST_CASE("Subscriptions are counted however their bytes are split, and heartbeats are not") {
  const bool is_encrypted = GENERATE(false, true);
  const auto make_frame = [&](std::size_t body_bytes) {
    body_bytes += is_encrypted ? 33 : 0;
    const char flags = is_encrypted ? 0 : 4;
    if (body_bytes < 256) return std::string{flags, static_cast<char>(body_bytes)} + std::string(body_bytes, 'x');
    return static_cast<char>(flags | 2) + std::string(6, 0) + static_cast<char>(body_bytes >> 8) +
           static_cast<char>(body_bytes) + std::string(body_bytes, 'x');
  };
  const auto [subscription_bytes, allowed_count] = GENERATE(std::pair{15, 1000}, std::pair{512, 64});
  std::string bytes = std::string(64, '\xff') + make_frame(200) + (is_encrypted ? make_frame(300) : "");
  for (int index = 0; index < allowed_count; ++index) bytes += make_frame(subscription_bytes) + make_frame(7);

  SubscriptionMeter meter(is_encrypted);
  std::mt19937 random(1);
  bool is_within_limits = true;
  for (std::size_t offset = 0, length = 0; offset < bytes.size(); offset += length) {
    length = 1 + random() % 40;
    is_within_limits &= meter.add_bytes(std::string_view(bytes).substr(offset, length));
  }
  CHECK(is_within_limits);
  CHECK_FALSE(meter.add_bytes(make_frame(subscription_bytes)));
}

TEST_CASE("Drift is told from noise") {
  const Layout layout{single_ended_table(16, 0), {1000}};
  std::mt19937 random(1);
  const auto found = [&](double per_minute, double noise, int frames = 20) {
    Drift drift(layout);
    std::normal_distribution<double> normal(0, noise);
    for (int k = 0; k < frames; ++k) {
      FrameSet frame;
      for (std::size_t i = 0; i < layout.size(); ++i)
        frame.volts.emplace_back(1 + per_minute * k / 60 + normal(random));
      drift.add(frame, 1e6 + k);
    }
    return drift.per_minute();
  };
  CHECK(found(-0.01, 1e-4).value_or(0) == Approx(-0.01).epsilon(0.02));
  CHECK_FALSE(found(0.0005, 1e-6));
  int alarms = 0;
  for (int trial = 0; trial < 1000; ++trial) alarms += found(0, 0.03, 5 + trial % 4) ? 1 : 0;
  CHECK(alarms <= 5);
}

TEST_CASE("The watchdog names a stage that misses its deadline") {
  const Clock::time_point now;
  Watchdog watchdog;
  watchdog.expect("worker", now + 60s);
  watchdog.expect("acquisition", now + 10s);
  CHECK_FALSE(watchdog.stuck(now + 9s));
  CHECK(watchdog.stuck(now + 11s) == "acquisition");
  watchdog.expect("acquisition", now + 21s);
  CHECK_FALSE(watchdog.stuck(now + 11s));
}

TEST_CASE("A child gets its variables, none of our descriptors, and no more than its time") {
  const Descriptor open(::dup(STDERR_FILENO));
  const std::string command = "test -e /proc/$$/fd/" + std::to_string(open.get()) + " || exit $STATUS";
  CHECK(Child({"/bin/sh", "-c", command}, {"STATUS=7"}).wait(60s, {}) == 7);
  CHECK_FALSE(Child({"/bin/sleep", "600"}).wait(50ms, {}));
  CHECK_THROWS_AS(Child({"/no/such/program"}), std::system_error);
}
