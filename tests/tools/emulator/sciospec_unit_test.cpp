#include "tools/emulator/sciospec_unit.h"

#include <catch2/catch_test_macros.hpp>
#include <utility>

#include "tests/drivers/sciospec/helpers.h"

using namespace eit::emulator;
using namespace eit::sciospec;

namespace {

const Bytes kAck = hex("18 01 83 18");
const Bytes kRefused = hex("18 01 81 18");

struct Fixture {
  explicit Fixture(const Model& model = {}) : unit(specimen, model) {}

  Bytes ask(const std::string& commands) {
    unit.receive(hex(commands), Seconds(0));
    return std::exchange(unit.output(), {});
  }

  Bytes until(double seconds) {
    unit.advance(Seconds(seconds));
    return std::exchange(unit.output(), {});
  }

  NumberedSpecimen specimen;
  SciospecUnit unit;
};

const std::string kAllFields = "B2 02 01 01 B2  B2 02 02 01 B2  B2 02 03 01 B2 ";
const std::string kTwoPairs = "B0 03 06 01 02 B0  B0 05 06 00 02 00 03 B0 ";
const std::string kStart = "B4 01 01 B4";

}  // namespace

TEST_CASE("A new unit answers as the captured one did") {
  Fixture f;
  CHECK(f.ask("B1 01 02 B1") == hex("B1 03 02 00 00 B1") + kAck);
  CHECK(f.ask("B1 01 03 B1") == hex("B1 05 03 3F 80 00 00 B1") + kAck);
  CHECK(f.ask("B1 01 04 B1") == hex("B1 0C 04 47 C3 50 00 47 C3 50 00 00 01 00 B1") + kAck);
  CHECK(f.ask("B1 01 05 B1") == hex("B1 05 05 3C 23 D7 0A B1") + kAck);
  CHECK(f.ask("B1 01 06 B1") == hex("B1 01 06 B1") + kAck);
  CHECK(f.ask("B3 01 01 B3") == hex("B3 02 01 00 B3") + kAck);
  CHECK(f.ask("B1 00 B1") == hex("18 01 82 18"));
}

TEST_CASE("Bad commands get their statuses") {
  Fixture f;
  CHECK(f.ask(kStart) == kRefused);
  CHECK(f.ask("B0 05 05 3F 80 00 00 B0") == kRefused);
  CHECK(f.ask("B0 03 06 01 21 B0") == kRefused);
  CHECK(f.ask("B1 01 02 B2") == hex("18 01 01 18"));
  CHECK(f.ask("B1 01").empty());
  CHECK(f.until(0.011) == hex("18 01 02 18"));
}

TEST_CASE("Both widths are taken, and the pairs come back in the model's") {
  Fixture narrow({.wide_pairs = false});
  Fixture wide;
  narrow.ask(kTwoPairs + "B0 09 05 3F 74 7A E1 47 AE 14 7B B0");
  wide.ask(kTwoPairs);
  CHECK(narrow.ask("B1 01 05 B1") == hex("B1 05 05 3B A3 D7 0A B1") + kAck);
  CHECK(narrow.ask("B1 01 06 B1") == hex("B1 05 06 01 02 02 03 B1") + kAck);
  CHECK(wide.ask("B1 01 06 B1") == hex("B1 09 06 00 01 00 02 00 02 00 03 B1") + kAck);
}

TEST_CASE("A burst without optional fields sends every group, and ends by itself") {
  Fixture f({.channels = 64});
  f.ask(kTwoPairs + "B0 03 02 00 03 B0 " + kStart);
  const auto messages = decode_all(f.until(100));
  REQUIRE(messages.size() == 3 * 2 * 4);
  CHECK(messages[3].payload.size() == 0x81);
  CHECK(messages[3].payload[0] == 4);
  CHECK_FALSE(f.unit.measuring());
  CHECK_FALSE(f.unit.next_due());
}

TEST_CASE("Pairs are spread over the period, and late wake-ups add no drift") {
  Fixture f({.channels = 16, .stretch = 2});
  f.ask(kAllFields + kTwoPairs + kStart);
  for (std::uint32_t step = 0; step < 10'000; ++step) {
    const auto messages = decode_all(f.until(f.unit.next_due().value().count() + 0.3));
    REQUIRE(messages.size() == 1);
    const Data data = parse_data(messages[0]).value();
    REQUIRE((data.source == step % 2 + 1 && data.time_ms == 1000 * step));
  }
}

TEST_CASE("A pair list comes back seven pairs to a message, and the rate is clamped as a real unit's is") {
  Fixture f;
  f.ask("B0 05 03 42 C8 00 00 B0");
  for (int pair = 0; pair < 8; ++pair) f.ask(kTwoPairs);
  const auto messages = decode_all(f.ask("B1 01 06 B1"));
  REQUIRE(messages.size() == 4);
  CHECK((messages[0].payload.size() == 29 && messages[1].payload.size() == 29 && messages[2].payload.size() == 9));
  CHECK(std::lround(f.unit.setup().frame_rate()) == 73);
  for (int frequency = 0; frequency < 3; ++frequency) f.ask("B0 0C 04 46 1C 40 00 46 1C 40 00 00 01 00 B0");
  CHECK(std::lround(get<float>(f.ask("B1 01 03 B1"), 3)) == 39);
}

TEST_CASE("Over Ethernet a unit listens again at its next keep-alive") {
  Fixture f({.ethernet = true});
  f.ask("B4 01 00 B4");
  CHECK(f.until(59).empty());
  CHECK(f.unit.get_listen_time(Seconds(59)) == Seconds(60));
  CHECK(f.until(60) == hex("18 01 11 18"));
  CHECK(f.ask("CF 05 00 00 00 00 00 CF") == kRefused);
  CHECK(f.ask("CF 05 00 00 00 00 02 CF") == kAck);
  CHECK(f.unit.get_listen_time(Seconds(60)) == Seconds(62));
}
