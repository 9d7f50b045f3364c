// The captured bytes come from the logs of DavidMetzIMT/eit_app (a 32-channel unit) and JacobTh98/sciospeceit (a
// 64-channel one), and the message files from imt-jku/EIT-Sciospec.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "tests/drivers/sciospec/helpers.h"

using namespace eit::sciospec;
using Catch::Approx;

namespace {

const Bytes kCaptured =
    hex("B4 89 01 01 02 00 00 00 00 00 00 "
        "3F 9C CC 75 BE AD D1 D9 BF 9C A9 F3 3E AF 61 1A BD 8A 20 AC BD 7A AE D7 BC 02 25 0C BC 19 46 19 "
        "3A 90 20 AB 39 9A DE 4E 39 15 C1 FA B8 55 81 34 3A 09 40 B8 39 D7 FE CE B6 AB 13 67 B9 08 D7 DD "
        "BA 26 C9 4E BA 4A 19 55 3A 46 51 66 3A 32 D7 AB B9 C8 89 1C BA 18 B7 D2 3A 32 2B 04 39 FB 1F 57 "
        "BA 6B B0 6F BA 83 D8 1C 37 FB FC 56 B8 80 F4 65 3A 87 C0 1A 3A 87 E2 2D 3A FB 34 A1 3A F7 CE 93 B4");
const Bytes kAck = hex("18 01 83 18");
const Bytes kHoldup = hex("18 01 92 18");

Bytes encoded(const Message& message) {
  Bytes bytes;
  encode(message, bytes);
  return bytes;
}

Bytes value_of(const std::string& reply) {
  const Bytes payload = decode_all(hex(reply)).at(0).payload;
  return {payload.begin() + 1, payload.end()};
}

}  // namespace

TEST_CASE("A captured data message decodes, and encodes to the same bytes") {
  const Data data = parse_data(decode_all(kCaptured).at(0)).value();
  CHECK((data.group == 1 && data.source == 1 && data.sink == 2 && data.row == 0 && data.time_ms == 0));
  CHECK(data.volts[0].real() == Approx(1.2249895));
  CHECK(data.volts[0].imag() == Approx(-0.3394916));
  CHECK(data.volts[1].real() == Approx(-1.2239364));
  CHECK(data.volts[1].imag() == Approx(0.3425377));
  CHECK(encoded(data_message(data)) == kCaptured);
}

TEST_CASE("Captured replies decode") {
  const auto identity = decode_all(hex("D1 14 01 00 19 01 32 0A 0C 03 00 00 00 8D 00 8F 00 90 00 8F 00 90 D1"));
  CHECK(parse_serial_number(identity.at(0).payload) == "01-0019-0132-0A0C");
  CHECK(get<float>(value_of("B1 05 03 3F 80 00 00 B1"), 0) == 1);
  CHECK(get<float>(value_of("B1 05 05 3C 23 D7 0A B1"), 0) == 0.01F);
  CHECK(parse_frequencies(value_of("B1 0C 04 47 C3 50 00 47 C3 50 00 00 01 00 B1")) == std::vector<double>{100e3});
  CHECK(parse_frequencies(value_of("B1 01 04 B1")) == std::vector<double>{});
  CHECK(parse_pairs(value_of("B1 0F 06 01 02 02 03 03 04 04 05 05 06 06 07 07 08 B1"), 7).value().back() == Pair{7, 8});
  CHECK(status_code(decode_all(hex("18 01 82 18")).at(0)) == Code::kNotRecognised);
}

TEST_CASE("Pairs are read in both forms, and blocks on both scales") {
  const std::vector<Pair> pairs{{1, 2}, {16, 1}};
  CHECK(parse_pairs(hex("01 02 10 01"), 2) == pairs);
  CHECK(parse_pairs(hex("00 01 00 02 00 10 00 01"), 2) == pairs);
  CHECK_FALSE(parse_pairs(hex("01 02 10"), 2));

  Bytes blocks;
  put_block(blocks, {1000, 3000, 3, false});
  put_block(blocks, {1e4, 1e6, 3, true});
  CHECK(parse_frequencies(blocks) == std::vector<double>{1000, 2000, 3000, 1e4, 1e5, 1e6});
}

TEST_CASE("A holdup between messages is found, and the same bytes within one are left alone") {
  Bytes lookalike = kCaptured;
  std::ranges::copy(kHoldup, lookalike.begin() + 43);
  const auto messages = decode_all(kCaptured + kHoldup + lookalike + kAck);
  REQUIRE(messages.size() == 4);
  CHECK(encoded(messages[0]) == kCaptured);
  CHECK(status_code(messages[1]) == Code::kHoldup);
  CHECK(encoded(messages[2]) == lookalike);
  CHECK(status_code(messages[3]) == Code::kAck);
}

TEST_CASE("The decoder finds its place from any point in a message") {
  for (std::size_t cut = 1; cut < kCaptured.size(); ++cut) {
    Decoder decoder;
    const auto messages = decode_all(decoder, Bytes(kCaptured.begin() + cut, kCaptured.end()) + kCaptured + kAck);
    REQUIRE(messages.size() == 2);
    CHECK(encoded(messages[0]) == kCaptured);
    CHECK(decoder.take_bad_bytes() == kCaptured.size() - cut);
  }
}

TEST_CASE("A message that has lost or doubled a byte is never taken, and the next one is") {
  for (std::size_t at = 1; at + 1 < kCaptured.size(); ++at) {
    Bytes lost = kCaptured;
    lost.erase(lost.begin() + at);
    Bytes doubled = kCaptured;
    doubled.insert(doubled.begin() + at, kCaptured[at]);
    for (const Bytes& bad : {lost, doubled}) {
      const auto messages = decode_all(bad + kCaptured);
      REQUIRE(messages.size() == 1);
      CHECK(encoded(messages[0]) == kCaptured);
    }
  }
}

TEST_CASE("Messages are the same however the bytes are cut up, also after random noise") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Decoder decoder;
    Bytes noise(random() % 600);
    std::ranges::generate(noise, std::ref(random));
    decode_all(decoder, noise + kCaptured + kCaptured + kCaptured);

    const Bytes stream = kCaptured + kHoldup + kCaptured + kCaptured + kAck;
    Bytes again;
    for (ByteSpan rest = stream; !rest.empty();) {
      const std::size_t size = std::min<std::size_t>(1 + random() % 150, rest.size());
      for (const Message& message : decode_all(decoder, rest.first(size))) encode(message, again);
      rest = rest.subspan(size);
    }
    REQUIRE(again == stream);
  }
}

TEST_CASE("Recorded messages of an ISX-3 decode to what its wiring implies") {
  const char* data_dir = std::getenv("EIT_DATA");
  if (data_dir == nullptr) SKIP("EIT_DATA is not set");
  for (const auto& [name, drives] : {std::pair{"adjacent_1-1.txt", 16U},
                                     {"adjacent_2-1.txt", 16U},
                                     {"hybrid_1-1.txt", 24U},
                                     {"opposite_1-1.txt", 10U}}) {
    std::ifstream file(std::filesystem::path(data_dir) / "sciospec-messages" / name);
    std::string line;
    std::getline(file, line);
    Bytes stream;
    while (std::getline(file, line)) stream = stream + hex("B4 89 " + line + " B4");

    const auto messages = decode_all(stream);
    REQUIRE(messages.size() == drives);
    for (const Message& message : messages) {
      const Data data = parse_data(message).value();
      const auto [lowest, highest] = std::ranges::minmax_element(data.volts, {}, [](auto v) { return std::abs(v); });
      CHECK(highest - data.volts.begin() + 1 == data.source);
      CHECK(lowest - data.volts.begin() + 1 == data.sink);
    }
  }
}
