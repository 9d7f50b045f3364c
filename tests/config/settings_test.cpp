#include "config/settings.h"

#include <catch2/generators/catch_generators.hpp>

#include "tests/scratch.h"

namespace eit::test {
namespace {

const std::string kExample = R"({
  // A comment, and /* another */
  "sensor":  {"shape": "disc", "diameter_mm": 15, "electrodes": 16, "electrode_width_mm": 1.5,
              "first_electrode_deg": 90, "clockwise": true},
  "source":  {"driver": "sciospec", "port": "/dev/ttyACM0", "drive_skip": 0,
              "frequencies_hz": [10000, 20000, 50000, 70000], "current_a": 0.0001, "frame_rate": 20},
  "imaging": {"mode": "time-difference", "baseline_frames": 20},
  "publish": {"endpoint": "tcp://127.0.0.1:5556"},
  "regions": [{"name": "spheroid", "x_mm": 2.8, "y_mm": 1.9, "radius_mm": 2.5}],
  "state_dir": "/var/lib/eitd"
})";

Settings load(const std::string& text) { return load_settings(Scratch().write("settings.json", text)); }

TEST_CASE("the example reads alike however an editor saved it") {
  const Settings settings = load(GENERATE(kExample, "\xEF\xBB\xBF" + replaced(kExample, "\n", "\r\n"), utf16(kExample),
                                          utf16(kExample, true), replaced(kExample, "comment", "5 \xB5m")));
  CHECK(settings.sensor.diameter_mm == 15);
  CHECK(settings.source->port == "/dev/ttyACM0");
  CHECK(settings.source->frequencies_hz == std::vector<double>{10000, 20000, 50000, 70000});
  CHECK(settings.source->current_a == 1e-4);
  CHECK(settings.source->max_current_a == 1e-3);
  CHECK(settings.regions.at(0).name == "spheroid");
  CHECK(settings.regions.at(0).y_mm == 1.9);
  CHECK(settings.state_dir == "/var/lib/eitd");
}

TEST_CASE("a sensor alone is enough, and publishing stays on loopback") {
  const Settings settings = load(R"({"sensor": {"diameter_mm": 280, "electrodes": 32, "electrode_width_mm": 10}})");
  CHECK(settings.sensor.electrodes == 32);
  CHECK_FALSE(settings.source);
  CHECK(settings.imaging.method == "live");
  CHECK_FALSE(settings.imaging.warm_iterations);
  CHECK(settings.publish.endpoint == "tcp://127.0.0.1:5556");
}

TEST_CASE("every imaging key arrives") {
  const Imaging imaging = load(replaced(kExample, R"("mode": "time-difference", "baseline_frames": 20)",
                                        R"("mode": "Frequency-Difference", "reference_hz": 2e4, "baseline_frames": 7.0,
                                           "method": "paper", "device": "cuda", "grid": 128, "seed": 5,
                                           "cold_iterations": 9, "warm_iterations": 0)"))
                              .imaging;
  CHECK(imaging.mode == Mode::kFrequencyDifference);
  CHECK(imaging.reference_hz == 20000);
  CHECK(imaging.baseline_frames == 7);
  CHECK(imaging.method == "paper");
  CHECK(imaging.device == Device::kCuda);
  CHECK(imaging.grid == 128);
  CHECK(imaging.seed == 5);
  CHECK(imaging.cold_iterations == 9);
  CHECK(imaging.warm_iterations == 0);
}

TEST_CASE("a current above 1 mA needs the sensor's ceiling raised") {
  const std::string strong = replaced(kExample, "0.0001", "0.005");
  CHECK_THAT(refusal([&] { load(strong); }), ContainsSubstring("raise sensor.max_current_a"));
  CHECK(load(replaced(strong, "true", R"(true, "max_current_a": 0.005)")).source->current_a == 0.005);
}

TEST_CASE("a relative state_dir counts from the settings file") {
  Scratch scratch;
  const auto file = scratch.write("settings.json", replaced(kExample, "/var/lib/eitd", "state"));
  CHECK(load_settings(file).state_dir == scratch.path() / "state");
}

TEST_CASE("a wrong setting is named, with its remedy") {
  const auto [from, to, message] = GENERATE(table<const char*, const char*, const char*>({
      {"\"current_a\": 0.0001,", "", "source.current_a is missing"},
      {"current_a", "current", "source.current is an unknown key. Did you mean \"current_a\"?"},
      {"frequencies_hz", "frequency", "Did you mean \"frequencies_hz\"?"},
      {"\"sensor\"", "\"SENSORS\"", "Did you mean \"sensor\"?"},
      {"radius_mm", "radius", "regions[0].radius is an unknown key"},
      {"\"frame_rate\": 20", R"("frame_rate": 20, "frame_rate": 2)", "\"frame_rate\" occurs twice"},
      {"\"frame_rate\": 20", "\"frame_rate\": 101", "is 101, but must be a number from 0.1 to 100"},
      {"\"frame_rate\": 20", R"("frame_rate": "20")", "is \"20\", but must be a number"},
      {"\"frame_rate\": 20", "\"gain\": 20", "must be one of 1, 10, 100, 1000"},
      {"\"frame_rate\": 20", "\"frame_rate\": 1e999", "not valid JSON"},
      {"\"frame_rate\": 20", "\"frame_rate\": 20,", "line 6"},
      {"\"electrodes\": 16", "\"electrodes\": 4", "whole number from 8 to 64"},
      {"\"electrodes\": 16", "\"electrodes\": 16.5", "whole number from 8 to 64"},
      {"\"drive_skip\": 0", "\"drive_skip\": 15", "from 0 to 14"},
      {"true", "1", "true or false"},
      {"50000", "20000", "lists 20000 more than once"},
      {"50000", "50", "source.frequencies_hz[2] is 50"},
      {"10000, 20000, 50000, 70000", "", "must have 1 to 16"},
      {"time-difference", "absolute", "one of \"time-difference\", \"frequency-difference\""},
      {"time-difference", "frequency-difference", "imaging.reference_hz is missing"},
      {"time-difference\"", R"(frequency-difference", "reference_hz": 15000)", "frequencies_hz must list it"},
      {"\"baseline_frames\"", "\"reference_hz\"", "no effect in time difference"},
      {"tcp://", "", "publish.endpoint"},
      {"\"x_mm\": 2.8", "\"x_mm\": 28", "regions[0].x_mm is 28"},
  }));
  CHECK_THAT(refusal([&] { load(replaced(kExample, from, to)); }),
             ContainsSubstring(message) && ContainsSubstring("settings.json"));
}

TEST_CASE("what is not a settings file is refused") {
  CHECK_THAT(refusal([] { load(""); }), ContainsSubstring("not valid JSON"));
  CHECK_THAT(refusal([] { load("[1]"); }), ContainsSubstring("one object"));
  CHECK_THAT(refusal([] { load("{}"); }), ContainsSubstring("sensor is missing"));
  CHECK_THAT(refusal([] { load(std::string(100'000, '[')); }), ContainsSubstring("nested too deeply"));
  CHECK_THAT(refusal([] { load(std::string(3'000'000, ' ')); }), ContainsSubstring("too large"));
  CHECK_THAT(refusal([] { load_settings(Scratch().path() / "absent.json"); }), ContainsSubstring("No such file"));
}

}  // namespace
}  // namespace eit::test
