#include "daemon/monitor.h"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace eit;
using namespace std::chrono_literals;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("A unit that runs at half its reported rate is healthy, and the status has the true rate") {
  Clock::time_point now;
  Monitor monitor(now);
  monitor.ready("live", "cpu", {1000});
  monitor.connected("unit");
  monitor.expect(1s, now);
  for (int frame = 1; frame <= 200; ++frame) {
    monitor.acquired(true, now += 2s);
    monitor.imaged(frame * 1ms, now);
    REQUIRE(monitor.status(now + 2s).reason.empty());
  }
  const wire::Status status = monitor.status(now);
  CHECK(status.frame_rate == Approx(0.5));
  CHECK(monitor.frame_period().count() == Approx(2));
  CHECK(status.latency_ms.p50 == Approx(100).margin(1.1));
  CHECK(status.latency_ms.p99 == Approx(198).margin(1.1));
  CHECK(status.latency_ms.max == Approx(200));
}

TEST_CASE("A well whose baseline is pending is not imaging, even before its worker has begun it") {
  const Clock::time_point now;
  Monitor monitor(now);
  monitor.ready("live", "cpu", {1000});
  monitor.connected("unit");
  monitor.expect(1s, now);
  CHECK(monitor.status(now, {.is_baseline_pending = true}).state == wire::DaemonState::kBaseline);
  CHECK(monitor.status(now).state == wire::DaemonState::kImaging);
}

TEST_CASE("Whenever no images come, the status says why") {
  Clock::time_point now;
  Monitor monitor(now);
  CHECK(monitor.status(now).state == wire::DaemonState::kStarting);
  monitor.ready("live", "cpu", {1000});
  monitor.gathering(2);
  monitor.disconnected("No port.");
  CHECK(monitor.status(now).reason == "No port.");
  monitor.connected("unit");
  monitor.expect(50ms, now);
  monitor.acquired(true, now += 50ms);
  monitor.added_to_baseline();
  CHECK_THAT(monitor.status(now).reason, ContainsSubstring("1 of 2"));
  monitor.baseline_refused("No current flows.");
  CHECK(monitor.status(now).reason == "No current flows.");
  monitor.gathering(0);
  const auto image = [&] {
    monitor.acquired(true, now += 50ms);
    monitor.imaged(1ms, now);
    CHECK(monitor.status(now).state == wire::DaemonState::kImaging);
    CHECK(monitor.status(now).reason.empty());
  };
  image();

  std::string reason;
  SECTION("Silence") {
    now += 5s;
    reason = "no frame set for 5 s";
  }
  SECTION("Damage") {
    for (int i = 0; i < 100; ++i) monitor.acquired(false, now += 50ms);
    reason = "holes";
  }
  SECTION("Unusable frame sets") {
    for (int i = 0; i < 100; ++i) {
      monitor.acquired(true, now += 50ms);
      monitor.unusable("No signal.");
    }
    reason = "cannot be imaged";
  }
  SECTION("A stuck worker") {
    for (int i = 0; i < 100; ++i) monitor.acquired(true, now += 50ms);
    CHECK(monitor.status(now).counters.pending == 100);
    reason = "no image for 5 s";
  }
  CHECK(monitor.status(now).state == wire::DaemonState::kStalled);
  CHECK_THAT(monitor.status(now).reason, ContainsSubstring(reason));
  image();
}

TEST_CASE("The model build is not a stall, and does not hide a silent instrument") {
  Clock::time_point now;
  Monitor monitor(now);
  monitor.ready("live", "cpu", {1000});
  monitor.connected("unit");
  monitor.expect(50ms, now);
  monitor.set_model_progress(0.4);
  for (int frame = 0; frame < 1000; ++frame) monitor.acquired(true, now += 50ms);
  CHECK(monitor.status(now).state == wire::DaemonState::kBuildingModel);
  CHECK_THAT(monitor.status(now).reason, ContainsSubstring("40%"));
  CHECK(monitor.status(now + 5s).state == wire::DaemonState::kStalled);
  monitor.set_model_progress(1);
  CHECK(monitor.status(now).state == wire::DaemonState::kImaging);
}

TEST_CASE("A pause is not counted as silence, even before acquisition has resumed") {
  Clock::time_point now;
  Monitor monitor(now);
  monitor.ready("live", "cpu", {1000});
  monitor.connected("unit");
  monitor.expect(50ms, now);
  monitor.acquired(true, now += 50ms);
  monitor.imaged(1ms, now);
  monitor.suspend_stall_detection();
  CHECK(monitor.status(now += 1h).state == wire::DaemonState::kImaging);
  monitor.expect(50ms, now);
  CHECK(monitor.status(now + 1s).state == wire::DaemonState::kImaging);
  CHECK_THAT(monitor.status(now + 5s).reason, ContainsSubstring("no frame set for 5 s"));
}
