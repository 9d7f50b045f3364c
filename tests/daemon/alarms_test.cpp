#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "daemon/alarms/rules.h"

using namespace eit;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Bench {
  AlarmSettings settings;
  Clock::time_point now;
  AlarmRules rules{settings, now};
  wire::Status status{.state = wire::DaemonState::kImaging};
  wire::Trend trend{.frequencies_hz = {1000, 2000}, .regions = {{.name = "spheroid", .value = {-0.1, -0.1}}}};
  std::optional<wire::Spheroids> spheroids;
  Seconds period{0.05};

  /// The changes, as "+name" and "-name".
  std::string run(int seconds, bool data = true) {
    std::string changes;
    for (int second = 0; second < seconds; ++second) {
      status.counters.acquired += data ? 1 : 0;
      for (const auto& change :
           rules.update({status, period, &trend, false, spheroids ? &*spheroids : nullptr}, now += 1s)) {
        changes += (change.raised ? "+" : "-") + change.alarm.name;
      }
    }
    return changes;
  }
};

}  // namespace

TEST_CASE_METHOD(Bench, "Missing data raise one alarm, but not between bursts or in a pause") {
  period = 600s;
  CHECK(run(620, false).empty());
  CHECK(run(20, false) == "+no-data");
  CHECK(run(1) == "-no-data");
  status.state = wire::DaemonState::kPaused;
  CHECK(run(5000, false).empty());
}

TEST_CASE_METHOD(Bench, "Damaged frame sets are no data") {
  for (int second = 0; second < 40; ++second) {
    ++status.counters.damaged;
    run(1);
  }
  REQUIRE(rules.raised().size() == 1);
  CHECK(rules.raised()[0].name == "no-data");
}

TEST_CASE_METHOD(Bench, "A trend that flickers about its limit raises one alarm") {
  settings.trends = {{.region = "spheroid", .quantity = "value", .frequency_hz = 2000, .below = -0.2}};
  trend.regions[0].value = {-0.3, -0.1};
  CHECK(run(30).empty());
  std::string changes;
  for (int second = 0; second < 100; ++second) {
    trend.regions[0].value[1] = second % 3 == 0 ? -0.21 : -0.19;
    changes += run(1);
  }
  CHECK(changes == "+trend-1");
  CHECK_THAT(rules.raised().at(0).text, ContainsSubstring("spheroid at 2000 Hz is -0.21"));
  trend.regions[0].value[1] = 0;
  CHECK(run(11) == "-trend-1");
}

TEST_CASE_METHOD(Bench, "A trend must stay beyond its limit for the time that is set") {
  settings.trends = {{.quantity = "medium", .above = 1.1, .for_s = 100}};
  CHECK(run(500).empty());
  trend.medium = 1.2;
  CHECK(run(90).empty());
  CHECK(run(20) == "+trend-1");
}

TEST_CASE_METHOD(Bench, "An alarm on a misspelt region says so") {
  settings.trends = {{.region = "sferoid", .quantity = "value", .below = -5}};
  CHECK(run(2) == "+trend-1");
  CHECK_THAT(rules.raised().at(0).text, ContainsSubstring("no region has that name"));
}

TEST_CASE_METHOD(Bench, "The disk, the electrodes and a missing baseline raise alarms") {
  status.recording = {.problem = "No space left.", .lasts_s = 3600};
  status.bad_electrodes = {3};
  status.electrode_faults = {"lifted"};
  status.state = wire::DaemonState::kNeedsBaseline;
  CHECK(run(40) == "+disk+disk-space+electrodes+no-images");
}

TEST_CASE_METHOD(Bench, "Unreliable results raise an alarm, and the model build raises none") {
  status.state = wire::DaemonState::kBuildingModel;
  CHECK(run(100).empty());
  status.state = wire::DaemonState::kImaging;
  status.reliable = false;
  CHECK(run(1) == "+unreliable");
  status.reliable = true;
  CHECK(run(1) == "-unreliable");
}

TEST_CASE_METHOD(Bench, "An alarm can watch the diameter of any spheroid, or the volume of one") {
  settings.trends = {{.quantity = "diameter_mm", .above = 1},
                     {.quantity = "volume_mm3", .below = 0.1, .spheroid_id = 2}};
  spheroids = {.spheroids = {{.id = 1, .diameter_mm = 0.5, .volume_mm3 = 0.065},
                             {.id = 2, .diameter_mm = 0.9, .volume_mm3 = 0.38},
                             {.id = 3, .kind = ObjectKind::kBubble, .diameter_mm = NAN, .volume_mm3 = NAN}}};
  CHECK(run(5).empty());
  spheroids->spheroids[0].diameter_mm = 1.2;
  spheroids->spheroids[1].volume_mm3 = 0.05;
  CHECK(run(1) == "+trend-1+trend-2");
  CHECK_THAT(rules.raised().at(0).text, ContainsSubstring("diameter_mm of spheroid 1 is 1.2"));
  spheroids.reset();
  run(1);
  CHECK_THAT(rules.raised().at(0).text, ContainsSubstring("only in a well"));
}

TEST_CASE_METHOD(Bench, "An empty area is beyond no limit") {
  settings.trends = {{.region = "spheroid", .quantity = "area_mm2", .above = 5, .below = 1}};
  trend.regions[0].area_mm2 = {NAN, NAN};
  CHECK(run(5).empty());
}

TEST_CASE_METHOD(Bench, "A pause does not say that missing data are back") {
  CHECK(run(40, false) == "+no-data");
  status.state = wire::DaemonState::kPaused;
  const auto changes = rules.update({status, period, &trend}, now += 1s);
  CHECK_THAT(changes.at(0).alarm.text, ContainsSubstring("no-data is not checked while measuring is paused"));
}

TEST_CASE_METHOD(Bench, "An alarm on sum_mm2 quotes the cell signal with the sign of the plot") {
  settings.trends = {{.region = "spheroid", .quantity = "sum_mm2", .below = -3}};
  trend.regions[0].sum_mm2 = {-3.5, -1};
  CHECK(run(1) == "+trend-1");
  CHECK_THAT(rules.raised().at(0).text, ContainsSubstring("at 1000 Hz is 3.5, above its limit of 3."));
}

TEST_CASE_METHOD(Bench, "A listed verdict raises an alarm with its text") {
  status.verdict = {"declining", "spheroid 1: Declining."};
  CHECK(run(20).empty());
  settings = read_alarms(Section::parse(R"({"verdicts": ["declining", "gone"]})", "settings.json"));
  CHECK(run(20) == "+verdict");
  CHECK(rules.raised().at(0).text == status.verdict.text);
  CHECK_THROWS_WITH(read_alarms(Section::parse(R"({"verdicts": ["dead"]})", "settings.json")),
                    ContainsSubstring("gone"));
}

TEST_CASE("A spheroid alarm takes an id, and neither a region nor a frequency") {
  const auto read_alarm = [](const std::string& keys) {
    return read_alarms(Section::parse(R"({"trends": [{"below": 1, )" + keys + "}]}", "settings.json")).trends.at(0);
  };
  CHECK(read_alarm(R"("quantity": "diameter_mm", "spheroid": 2)").spheroid_id == 2);
  CHECK_THROWS_WITH(read_alarm(R"("quantity": "volume_mm3", "region": "a")"), ContainsSubstring("does not apply"));
  CHECK_THROWS_WITH(read_alarm(R"("region": "a", "spheroid": 2)"), ContainsSubstring("applies only"));
}
