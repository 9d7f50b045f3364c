#include "drivers/sciospec/instrument.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/drivers/bench.h"
#include "tests/drivers/sciospec/helpers.h"
#include "tools/emulator/sciospec_unit.h"

using namespace eit;
using namespace eit::sciospec;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Bench : Wire {
  explicit Bench(const emulator::Model& model = {}, int electrodes = 16)
      : specimen(electrodes), unit(specimen, model) {}

  /// Connected and started.
  std::unique_ptr<Instrument> connect(int burst_frames = 0) {
    auto instrument = sciospec::make_instrument(link_to(unit), source, specimen.electrodes(0));
    connection = instrument->connect();
    instrument->start(burst_frames);
    return instrument;
  }

  [[nodiscard]] bool was_sent(const std::string& command) const { return std::ranges::contains(sent, hex(command)); }

  Connection connection;
  NumberedSpecimen specimen;
  emulator::SciospecUnit unit;
  Source source{.port = "bench", .frequencies_hz = {10e3, 20e3, 70e3}, .current_a = 1e-4};
};

void expect_first_frames(Bench& bench, Instrument& instrument) {
  const Arrivals arrivals = gather(instrument, 3);
  REQUIRE(arrivals.frame_sets.size() == 3);
  for (int frame = 0; frame < 3; ++frame) {
    CHECK((arrivals.frame_sets[frame] == numbered_volts(frame, bench.specimen.layout.size())));
  }
}

}  // namespace

TEST_CASE("Every kind of unit is set up as asked, gives its frame sets, and is stopped") {
  const int electrodes = GENERATE(16, 32, 64);
  Bench bench(
      {.channels = 64, .frequency_outermost = GENERATE(false, true), .wide_pairs = GENERATE(false, true), .stretch = 2},
      electrodes);
  bench.source.drive_skip = 2;
  auto instrument = bench.connect();
  CHECK(bench.specimen.layout == Layout{single_ended_table(electrodes, 2), bench.source.frequencies_hz});
  CHECK(bench.unit.setup().current_a() == 1e-4F);
  CHECK(std::lround(bench.connection.frame_rate) == (electrodes == 64 ? 11 : 20));
  expect_first_frames(bench, *instrument);
  bench.unit.advance(bench.now += std::chrono::milliseconds(5));  // Data then come before the answer to the stop.
  instrument.reset();
  CHECK_FALSE(bench.unit.measuring());
  CHECK(std::ranges::count(bench.sent, hex("B4 01 00 B4")) == 2);
}

TEST_CASE("The documented bytes are sent") {
  Bench bench;
  bench.source.current_a = bench.source.max_current_a = 0.005;
  bench.source.gain = 100;
  bench.source.adc_range_v = 1;
  const auto instrument = bench.connect();
  CHECK(bench.sent.front() == hex("B4 01 00 B4"));
  for (const char* command : {"B0 05 05 3B A3 D7 0A B0", "B1 01 05 B1", "B0 03 09 01 02 B0", "B0 02 0D 01 B0",
                              "B0 0C 04 46 1C 40 00 46 1C 40 00 00 01 00 B0", "B0 03 06 10 01 B0", "B2 02 03 01 B2"}) {
    CHECK(bench.was_sent(command));
  }
  CHECK(bench.sent.back() == hex("B4 01 01 B4"));
}

TEST_CASE("A unit that is already streaming gives no stale or partial frame set") {
  Bench bench;
  bench.unit.receive(hex("B0 03 06 01 02 B0  B0 05 03 42 C8 00 00 B0  B4 01 01 B4"), bench.now);
  bench.unit.advance(bench.now += std::chrono::seconds(1));
  bench.unit.output().erase(bench.unit.output().begin(), bench.unit.output().begin() + 70);
  REQUIRE(bench.unit.measuring());
  expect_first_frames(bench, *bench.connect());
}

TEST_CASE("A unit that does not hold the set-up is never started") {
  Bench bench;
  const auto swap = [&](const char* from, const char* to) {
    bench.tamper = [=](Bytes& command) { command = command == hex(from) ? hex(to) : command; };
  };
  std::string message;
  SECTION("It keeps its default of 10 mA") {
    swap("B0 05 05 38 D1 B7 17 B0", "90 00 90");
    message = "0.01 A where 0.0001 A was set";
  }
  SECTION("It refuses the current") {
    bench.source.current_a = 1e-9;
    message = "refused a current";
  }
  SECTION("The current is above the ceiling") {
    bench.source.current_a = 0.002;
    message = "sensor.max_current_a";
  }
  SECTION("It takes another pair") {
    swap("B0 03 06 03 04 B0", "B0 03 06 03 05 B0");
    message = "other drive pairs";
  }
  SECTION("It takes another pair in the last message of the list") {
    swap("B0 03 06 10 01 B0", "B0 03 06 10 02 B0");
    message = "other drive pairs";
  }
  SECTION("It refuses the read-back of its current") {
    swap("B1 01 05 B1", "B1 01 7F B1");
    message = "does not report its current";
  }
  SECTION("It lacks the switch type that is requested") {
    bench.source.switch_type = "semiconductor";
    swap("B0 02 0C 02 B0", "B0 00 B0");
    message = "source.switch_type";
  }
  SECTION("It keeps its old frequencies") {
    swap("B0 01 01 B0", "90 00 90");
    message = "other frequencies";
  }
  CHECK_THROWS_WITH(bench.connect(), ContainsSubstring(message));
  CHECK_FALSE(bench.was_sent("B4 01 01 B4"));
}

TEST_CASE("Long lists of frequencies are joined, and an older unit may refuse the optional read-backs") {
  Bench bench({.old_firmware = GENERATE(false, true)});
  bench.source.frequencies_hz.clear();
  for (int index = 1; index <= kMaxFrequencies; ++index) bench.source.frequencies_hz.push_back(5e3 * index);
  expect_first_frames(bench, *bench.connect());
}

TEST_CASE("An older unit may lack the options that have a default") {
  Bench bench({.old_firmware = true});
  bench.tamper = [](Bytes& command) {
    if (command[0] == 0xB0 && command[2] >= 0x08) command[2] = 0x7F;
  };
  expect_first_frames(bench, *bench.connect());
  CHECK(bench.connection.state.switch_type.empty());
}

TEST_CASE("The switch type is set, and over TCP the keep-alive is shortened") {
  const bool is_tcp = GENERATE(false, true);
  Bench bench({.old_firmware = GENERATE(false, true), .ethernet = is_tcp});
  if (is_tcp) bench.source.port = "tcp://bench:5000";
  bench.source.switch_type = is_tcp ? "semiconductor" : "reed";
  const auto instrument = bench.connect();
  CHECK(bench.was_sent(is_tcp ? "B0 02 0C 02 B0" : "B0 02 0C 01 B0"));
  CHECK(bench.connection.state.switch_type == bench.source.switch_type);
  CHECK(bench.was_sent("CF 05 00 00 00 00 01 CF") == is_tcp);
  CHECK(std::ranges::none_of(gather(*instrument, 50).frame_sets, [](const auto& volts) { return volts.empty(); }));
}

TEST_CASE("A unit with too few channels is named as the cause") {
  Bench bench({.channels = 16}, 32);
  CHECK_THROWS_WITH(bench.connect(), ContainsSubstring("sensor.electrodes"));
}

TEST_CASE("A holdup is counted, and the stream goes on") {
  Bench bench;
  const auto instrument = bench.connect();
  bench.unit.advance(bench.now += std::chrono::seconds(60));
  const Arrivals arrivals = gather(*instrument, 100);
  CHECK(arrivals.holdups == 1);
  CHECK(std::ranges::count_if(arrivals.frame_sets, [](const auto& volts) { return volts.empty(); }) <= 1);
  CHECK((arrivals.frame_sets.at(99) == numbered_volts(99, bench.specimen.layout.size())));
}

TEST_CASE("A reboot is noticed, and the set-up can be written again") {
  Bench bench;
  const auto instrument = bench.connect();
  gather(*instrument, 1);
  SECTION("By its boot messages") { bench.unit.receive(hex("A1 00 A1"), bench.now); }
  SECTION("By data without the optional fields") {
    bench.unit.receive(hex("B4 01 00 B4  B2 02 01 00 B2  B2 02 02 00 B2  B2 02 03 00 B2  B4 01 01 B4"), bench.now);
  }
  REQUIRE(gather(*instrument, 5).rebooted);
  instrument->connect();
  instrument->start(0);
  CHECK(bench.unit.setup().current_a() == 1e-4F);
  expect_first_frames(bench, *instrument);
}

TEST_CASE("The unit counts each burst, and ends it without a command") {
  Bench bench({.channels = 64});
  const auto instrument = bench.connect(5);
  for (int burst = 0; burst < 3; ++burst) {
    const Arrivals arrivals = gather(*instrument, 6);
    REQUIRE(arrivals.frame_sets.size() == 5);
    CHECK((arrivals.frame_sets[4] == numbered_volts(5 * burst + 4, bench.specimen.layout.size())));
    CHECK_FALSE(bench.unit.measuring());
    instrument->start(5);
  }
  CHECK(std::ranges::count(bench.sent, hex("B4 01 00 B4")) == 1);
}

TEST_CASE("A unit that overruns its burst is stopped") {
  Bench bench;
  bench.tamper = [&](Bytes& command) {
    if (command != hex("B4 01 01 B4")) return;
    bench.unit.receive(hex("B0 03 02 00 00 B0"), bench.now);
    bench.unit.output().clear();
  };
  CHECK(gather(*bench.connect(2), 3).frame_sets.size() == 2);
  CHECK_FALSE(bench.unit.measuring());
}

TEST_CASE("A unit that rebooted unheard between bursts is not started on its default current") {
  Bench bench;
  const auto instrument = bench.connect(1);
  gather(*instrument, 1);
  bench.unit.receive(hex("A1 00 A1"), bench.now);
  bench.unit.advance(bench.now += std::chrono::seconds(10));
  bench.unit.output().clear();
  REQUIRE(bench.unit.setup().current_a() == 0.01F);
  instrument->start(1);
  CHECK(bench.unit.setup().current_a() == 1e-4F);
  CHECK_FALSE(gather(*instrument, 1).frame_sets.at(0).empty());
}

TEST_CASE("Each glitch of the bytes costs its frame set and no other, and a burst still adds up") {
  using Kind = emulator::Glitch::Kind;
  Bench bench;
  const auto instrument = bench.connect(100);
  for (int k = 0; k < 90; ++k) bench.unit.suffer({std::array{Kind::kLose, Kind::kDouble, Kind::kFlip}[k % 3]}, {});
  const Arrivals arrivals = gather(*instrument, 101);
  REQUIRE(arrivals.frame_sets.size() == 100);
  for (int frame = 0; frame < 100; ++frame) {
    CHECK((arrivals.frame_sets[frame] == numbered_volts(frame, frame < 90 ? 0 : bench.specimen.layout.size())));
  }
  CHECK_THAT(arrivals.damage, ContainsSubstring("Check the cable"));
}

TEST_CASE("The frame sets that a burst lacks at its end are reported as missed") {
  Bench bench;
  const auto instrument = bench.connect(3);
  gather(*instrument, 1);
  bench.unit.advance(bench.now += std::chrono::seconds(1));
  bench.unit.output().clear();
  Arrivals arrivals;
  while (arrivals.frame_sets.empty()) arrivals = instrument->receive(std::chrono::milliseconds(200));
  CHECK(arrivals.frame_sets == decltype(arrivals.frame_sets)(2));
}

TEST_CASE("A stop drops the partial frame set, and the next start begins afresh") {
  Bench bench;
  const auto instrument = bench.connect();
  instrument->receive({});
  instrument->stop();
  CHECK_FALSE(bench.unit.measuring());
  CHECK(gather(*instrument, 1).frame_sets.empty());
  instrument->start(0);
  expect_first_frames(bench, *instrument);
}

TEST_CASE("A pulled cable is a LinkError, and the instrument can still be destroyed") {
  Bench bench;
  const auto instrument = bench.connect();
  bench.unplugged = true;
  CHECK_THROWS_AS(instrument->receive({}), LinkError);
}
