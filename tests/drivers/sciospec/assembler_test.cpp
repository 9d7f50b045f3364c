#include "drivers/sciospec/assembler.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <limits>
#include <random>

#include "tests/drivers/sciospec/helpers.h"

using namespace eit::sciospec;

namespace {

/// A unit's messages, written without the emulator.
struct Stream {
  int electrodes = 16;
  int skip = 0;
  int frequencies = 3;
  int groups = 1;
  bool frequency_outermost = false;
  double set_rate = 20;
  double period_ms = 50;
  std::uint32_t first_ms = 0;

  [[nodiscard]] int per_frame() const { return electrodes * frequencies * groups; }

  [[nodiscard]] std::vector<Data> messages(int frames) const {
    std::vector<Data> all;
    for (int n = 0; n < frames * per_frame(); ++n) {
      const int step = n % per_frame() / groups;
      const int pair = frequency_outermost ? step % electrodes : step / frequencies;
      const int row = frequency_outermost ? step / electrodes : step % frequencies;
      Data& data = all.emplace_back();
      data.group = n % groups + 1;
      data.source = pair + 1;
      data.sink = (pair + skip + 1) % electrodes + 1;
      data.row = row;
      // As on real units, the messages of one pair come close together.
      const int slot = n / (per_frame() / electrodes);
      data.time_ms = first_ms + static_cast<std::uint32_t>(slot * period_ms / electrodes);
      const auto volts = expected(n / per_frame());
      for (int i = 0, channel = n % groups * 16; i < 16 && channel < electrodes; ++i, ++channel) {
        data.volts[i] = volts[(row * electrodes + pair) * electrodes + channel];
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<std::complex<float>> expected(int frame) const {
    return numbered_volts(frame, frequencies * electrodes * electrodes);
  }

  /// The number of each whole frame set, and -1 for each damaged one.
  [[nodiscard]] std::vector<int> assemble(const std::vector<Data>& all) const {
    Assembler assembler(electrodes, skip, frequencies, set_rate);
    std::vector<int> frames;
    for (const Data& data : all) {
      const Assembler::Result result = assembler.add(data);
      if (result == Assembler::Result::kDamaged) frames.push_back(-1);
      if (result != Assembler::Result::kWhole) continue;
      frames.push_back(static_cast<int>(std::lround(assembler.volts()[0].imag() * 1021)) - 1);
      REQUIRE((assembler.volts() == expected(frames.back())));
    }
    return frames;
  }
};

}  // namespace

TEST_CASE("Frame sets are assembled in either order, whatever extra groups come") {
  const Stream stream{.electrodes = GENERATE(8, 16, 20, 32),
                      .skip = GENERATE(0, 2),
                      .frequencies = GENERATE(1, 3),
                      .groups = GENERATE(2, 4),
                      .frequency_outermost = GENERATE(false, true)};
  CHECK(stream.assemble(stream.messages(3)) == std::vector{0, 1, 2});
}

TEST_CASE("A slow unit, a fast one, a wrapping clock and no clock lose no frame set") {
  const Stream stream =
      GENERATE(Stream{.set_rate = 1, .period_ms = 2000}, Stream{.set_rate = 100, .period_ms = 900},
               Stream{.set_rate = 100, .period_ms = 10}, Stream{.first_ms = 0xFFFFFFFF - 70}, Stream{.period_ms = 0});
  CHECK(stream.assemble(stream.messages(3)) == std::vector{0, 1, 2});
}

TEST_CASE("A missing or doubled message costs its frame set and no other") {
  const Stream stream{.frequency_outermost = GENERATE(false, true)};
  for (int at = stream.per_frame(); at < 2 * stream.per_frame(); ++at) {
    auto holed = stream.messages(3);
    holed.erase(holed.begin() + at);
    CHECK(stream.assemble(holed) == std::vector{0, -1, 2});
  }
  auto doubled = stream.messages(3);
  doubled.insert(doubled.begin() + 60, Data(doubled[60]));
  CHECK(stream.assemble(doubled) == std::vector{0, -1, 2});
}

TEST_CASE("The loss of exactly a frame's worth of messages does not stitch two frames together") {
  const double period_ms = GENERATE(10, 50, 2000);
  const Stream stream{.frequency_outermost = GENERATE(false, true), .set_rate = 100, .period_ms = period_ms};
  for (int at = 1; at < stream.per_frame(); ++at) {
    auto all = stream.messages(3);
    all.erase(all.begin() + at, all.begin() + at + stream.per_frame());
    CHECK(stream.assemble(all) == std::vector{-1, 2});
  }
}

TEST_CASE("An absurd value or label damages its frame set") {
  const Stream stream;
  auto all = stream.messages(7);
  all[1 * 48 + 5].volts[3] = std::numeric_limits<float>::quiet_NaN();
  all[2 * 48 + 47].volts[15] = {0, -3000};
  all[3 * 48 + 9].row = 700;
  all[4 * 48 + 9].source = 0;
  all[5 * 48 + 9].group = 0;
  CHECK(stream.assemble(all) == std::vector{0, -1, -1, -1, -1, -1, 6});
}

TEST_CASE("Whatever runs of bytes are lost or doubled, a frame set that comes out is exact") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const Stream stream{.frequencies = 2, .groups = 1 + trial % 2, .frequency_outermost = trial % 4 > 1};
    Bytes bytes;
    for (const Data& data : stream.messages(6)) encode(data_message(data), bytes);
    const std::size_t frame_bytes = bytes.size() / 6;
    const auto from = bytes.begin() + random() % (2 * frame_bytes);
    const auto to = from + 1 + random() % (trial % 3 == 0 ? 3 : 2 * frame_bytes);
    bytes = trial % 5 == 0 ? Bytes(bytes.begin(), to) + Bytes(from, bytes.end())
                           : Bytes(bytes.begin(), from) + Bytes(to, bytes.end());
    std::vector<Data> all;
    for (const Message& message : decode_all(bytes)) {
      if (const auto data = parse_data(message)) all.push_back(*data);
    }
    CAPTURE(trial);
    CHECK(stream.assemble(all).back() == 5);
  }
}

TEST_CASE("Each well of a plate gets its own groups, and another well's loss or absurd value costs it nothing") {
  const bool is_frequency_outermost = GENERATE(false, true);
  constexpr std::array kOffsets{48, 0, 16};
  constexpr int kStepCount = 3 * 16 * 2;
  std::vector<Assembler> assemblers;
  assemblers.reserve(kOffsets.size());
  for (const int offset : kOffsets) assemblers.emplace_back(16, 0, 2, 10, offset, 3);
  std::array<std::string, 3> outcomes;
  for (int index = 0; index < 3 * kStepCount * 4; ++index) {
    const int group = index % 4, step = index / 4 % kStepCount, sweep = index / 4 / kStepCount;
    const int pair = is_frequency_outermost ? step % 48 : step / 2;
    const int offset = kOffsets.at(pair / 16);
    Data data{.group = static_cast<std::uint8_t>(group + 1),
              .source = static_cast<std::uint8_t>(offset + pair % 16 + 1),
              .sink = static_cast<std::uint8_t>(offset + (pair + 1) % 16 + 1),
              .row = static_cast<std::uint16_t>(is_frequency_outermost ? step / 48 : step % 2),
              .time_ms = static_cast<std::uint32_t>(3 * (index / 4))};  // A third of the set rate.
    // The inputs of a well that is not driven may float.
    data.volts.fill(16 * group == offset && (sweep != 0 || offset != 16) ? static_cast<float>(offset) : 1e6F);
    if (sweep == 1 && pair == 20 && group == 0) continue;
    for (std::size_t well = 0; well < kOffsets.size(); ++well) {
      const Assembler::Result result = assemblers[well].add(data);
      if (result == Assembler::Result::kNothing) continue;
      outcomes.at(well) += result == Assembler::Result::kWhole ? 'w' : 'd';
      if (result == Assembler::Result::kDamaged) continue;
      CHECK(std::ranges::count(assemblers[well].volts(), std::complex<float>(kOffsets.at(well))) == 2 * 16 * 16);
    }
  }
  CHECK(outcomes == std::array<std::string, 3>{"www", "wdw", "dww"});
}
