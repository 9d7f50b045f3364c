#include "daemon/fit_events.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>

namespace eit {
namespace {

using namespace std::chrono_literals;

struct FitEventsFixture {
  FitEvents fit_events{false};
  Clock::time_point now = Clock::time_point() + 1h;
  Clock::duration period = 10ms;

  /// Returns the kinds of the events, each followed by a space.
  std::string add_frames(int frame_count, const std::function<ImageSet(int)>& make_images) {
    std::string kinds;
    for (int frame = 0; frame < frame_count; ++frame) {
      for (const auto& event : fit_events.update(make_images(frame), frame, now += period)) kinds += event.kind + ' ';
    }
    return kinds;
  }

  std::string add_constant_frames(int frame_count, bool reliable) {
    return add_frames(frame_count, [&](int) { return ImageSet{.reliable = reliable}; });
  }
};

TEST_CASE_METHOD(FitEventsFixture, "A flickering `reliable` at 100 frame sets/s gives one event, and one on recovery") {
  CHECK(add_frames(6000, [](int frame) { return ImageSet{.reliable = frame % 3 != 0}; }) == "unreliable ");
  CHECK(add_constant_frames(400, true).empty());
  CHECK(!fit_events.is_reliable());
  CHECK(add_constant_frames(200, true) == "reliable ");
  CHECK(fit_events.is_reliable());
}

TEST_CASE_METHOD(FitEventsFixture, "Isolated unreliable frame sets at 100 frame sets/s give no event") {
  CHECK(add_frames(100'000, [](int frame) { return ImageSet{.reliable = frame % 600 != 0}; }).empty());
  CHECK(add_constant_frames(60, false) == "unreliable ");
}

TEST_CASE_METHOD(FitEventsFixture, "One unreliable frame set of a slow source counts") {
  period = 60s;
  SECTION("The first of a time-lapse") { fit_events = FitEvents(true); }
  SECTION("Of another daemon's time-lapse") { CHECK(add_constant_frames(1, true).empty()); }
  CHECK(add_constant_frames(1, false) == "unreliable ");
  CHECK(add_constant_frames(1, true) == "reliable ");
}

TEST_CASE_METHOD(FitEventsFixture, "A gain step is an event, at most once a second") {
  const auto events = fit_events.update({.gain_step = 0.003}, 7, now);
  REQUIRE(events.size() == 1);
  CHECK_THAT(events[0].text, Catch::Matchers::ContainsSubstring("0.30% at frame 7"));
  CHECK(add_frames(250, [](int) { return ImageSet{.gain_step = 0.003}; }) == "gain-step gain-step ");
}

}  // namespace
}  // namespace eit
