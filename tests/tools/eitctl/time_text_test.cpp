#include "tools/eitctl/time_text.h"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

/// 2026-07-01 12:00 UTC, which is 14:00 in central Europe.
constexpr std::time_t kNoon = 1'782'907'200;

std::int64_t seconds_after_noon(const std::string& text) {
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  tzset();
  return parse_time(text, kNoon) / 1'000'000'000 - kNoon;
}

TEST_CASE("A duration needs its unit") {
  CHECK(parse_duration("90s") == 90);
  CHECK(parse_duration("10m") == 600);
  CHECK(parse_duration("10 Min") == 600);
  CHECK(parse_duration("1.5h") == 5400);
  CHECK(parse_duration("1h 30m") == 5400);
  CHECK(parse_duration("2 days") == 172'800);
  for (const char* text : {"", "10", "m", "-5m", "1h30", "5ms", "1,5h", "1.2.3h", "infs", "1e3s"}) {
    INFO(text);
    CHECK_THROWS_AS(parse_duration(text), InputError);
  }
}

TEST_CASE("A time is local unless it says otherwise, and without a date it is in the past") {
  CHECK(seconds_after_noon("13:30") == -1800);
  CHECK(seconds_after_noon("14:00:00") == 0);
  CHECK(seconds_after_noon("14:01") == 60 - 86'400);
  CHECK(seconds_after_noon("2026-07-01 9:00:05") == -5 * 3600 + 5);
  CHECK(seconds_after_noon("2026-07-01T11:00Z") == -3600);
  CHECK(seconds_after_noon("2026-07-01T06:00:00-05:00") == -3600);
  CHECK(seconds_after_noon("2026-07-01T11:00:00.250+00:00") == -3600);
  CHECK(seconds_after_noon("2026-01-01 13:00") == -181 * 86'400);
}

TEST_CASE("A time that never was, or was twice, is refused") {
  for (const char* text : {"", "noon", "25:00", "2:30 pm", "2026-07-01", "2026-02-30 10:00", "01/07/2026 10:00",
                           "2026-03-29 02:30", "2025-10-26 02:30", "9999-01-01 00:00"}) {
    INFO(text);
    CHECK_THROWS_AS(seconds_after_noon(text), InputError);
  }
}

}  // namespace
}  // namespace eit
