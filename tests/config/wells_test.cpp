#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "config/wells_section.h"
#include "tests/scratch.h"

namespace eit::test {
namespace {

Settings load_with_wells(const std::string& wells) {
  return load_settings(Scratch().write("settings.json", R"({
    "sensor": {"diameter_mm": 15, "electrodes": 32, "electrode_width_mm": 0.5},
    "source": {"port": "/dev/ttyACM0", "frequencies_hz": [10000], "current_a": 0.0001},
    "alarms": {"command": "secret"}, "wells": [)" + wells + "]}"));
}

TEST_CASE("each well has the plate's sensor and instrument, unless it overrides them") {
  const std::vector<Settings> wells = split_by_well(load_with_wells(R"(
    {"name": "A1", "first_channel": 33, "dose": 0},
    {"name": "A2", "first_channel": 1, "diameter_mm": 10, "sensor": {"clockwise": false}},
    {"name": "A3", "first_channel": 1, "port": "/dev/ttyACM1"})"));
  REQUIRE(wells.size() == 3);
  CHECK(wells[0].source->channel_offsets == std::vector{32});
  CHECK(wells[0].wells.front().treatment.dose == 0);
  CHECK(std::isnan(wells[1].wells.front().treatment.dose));
  CHECK((wells[1].sensor.diameter_mm == 10 && !wells[1].sensor.clockwise));
  CHECK(wells[2].sensor == wells[0].sensor);
  CHECK(wells[2].source->port == "/dev/ttyACM1");
  // The JSON that a well records gives that well again, and has no secret.
  CHECK(load_settings(Scratch().write("recorded.json", wells[1].json)).wells.at(0).sensor == wells[1].sensor);
  CHECK_FALSE(wells[1].json.contains("secret"));
}

TEST_CASE("a bad well is refused by its index and key") {
  const auto [second_well, expected] = GENERATE(table<std::string, std::string>({
      {R"("name": "a1", "first_channel": 33)", "wells[1].name"},
      {R"("name": "../B", "first_channel": 33)", "wells[1].name"},
      {R"("name": "B")", "wells[1].first_channel is missing"},
      {R"("name": "B", "first_channel": 32)", "must begin a channel group"},
      {R"("name": "B", "first_channel": 17)", "well A1 has channels 1 to 32"},
      {R"("name": "B", "first_channel": 113)", "from 1 to 97"},
      {R"("name": "B", "first_channel": 33, "dose": -1)", "wells[1].dose"},
      {R"("name": "B", "first_channel": 33, "diameter_mm": 1)", "wells[1].electrode_width_mm"},
      {R"("name": "B", "first_channel": 33, "sensor": {"max_current_a": 0.01})", "cannot differ between wells"},
  }));
  CHECK_THROWS_WITH(load_with_wells(R"({"name": "A1", "first_channel": 1}, {)" + second_well + "}"),
                    Catch::Matchers::ContainsSubstring(expected));
}

}  // namespace
}  // namespace eit::test
