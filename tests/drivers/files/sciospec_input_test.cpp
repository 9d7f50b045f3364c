#include <catch2/generators/catch_generators.hpp>
#include <format>

#include "drivers/files/input.h"
#include "tests/scratch.h"

namespace eit::test {
namespace {

/// A frame whose every value spells its own place: drive.channel + frequency.frame i.
struct FrameFile {
  int header_rows = 18;
  int channels = 16;
  int drives = 16;
  int mode = 1;
  int boundary = 1;
  std::string sweep = "10000.0\n40000.0\n1\n3\n";
  int mark = 0;

  static std::complex<float> value(int drive, int frequency, int channel, int mark) {
    return {drive + channel / 64.0F, -frequency - mark / 256.0F};
  }

  [[nodiscard]] std::string text() const {
    std::string text = std::format("{}\n{}name_1\n2025.02.12. 13:19:58\n{}0.005\n20.0\n", header_rows,
                                   header_rows > 9 ? "2\n" : "", sweep);
    if (header_rows >= 11) text += "0.0\n";
    if (header_rows >= 18) {
      text += std::format("1.0\n1\n{}\n{}\n1\nMeasurementChannels: 1,2,3\n", mode, boundary);
      text += "MeasurementChannelsIndependentFromInjectionPattern: 1";
      for (int channel = 2; channel <= channels; ++channel) text += std::format(",{}", channel);
      text += "\n";
    }
    for (int row = 18; row < header_rows; ++row) text += "A row from the future\n";
    for (int drive = 0; drive < drives; ++drive) {
      text += std::format("{} {}\n", drive + 1, (drive + 1) % 16 + 1);
      for (int frequency = 0; frequency < 3; ++frequency) {
        for (int channel = 0; channel < channels; ++channel) {
          const auto volts = value(drive, frequency, channel, mark);
          text += std::format("{}\t{:.9E}{}", volts.real(), volts.imag(), channel + 1 < channels ? '\t' : '\n');
        }
      }
    }
    return text;
  }
};

std::unique_ptr<Input> open_text(Scratch& scratch, const std::string& text) {
  return open_input(scratch.write("name_1.eit", text));
}

TEST_CASE("each header length and line ending gives every value its place") {
  const FrameFile file{.header_rows = GENERATE(9, 11, 18, 20), .channels = GENERATE(16, 32)};
  const std::string plain = file.text();
  Scratch scratch;
  const auto input = open_text(scratch, GENERATE_COPY(plain, "\xEF\xBB\xBF" + replaced(plain, "\n", "\r\n") + "\r\n",
                                                      replaced(plain, "\n", "\r"), utf16(plain)));
  CHECK(input->layout().frequencies_hz == std::vector<double>{10000, 20000, 40000});
  CHECK(input->current_a() == 0.005);
  CHECK(input->frame_rate() == 20);

  MeasurementTable table;
  std::vector<std::complex<float>> volts;
  for (int frequency = 0; frequency < 3; ++frequency) {
    for (int drive = 0; drive < 16; ++drive) {
      for (int channel = 0; channel < file.channels; ++channel) {
        if (frequency == 0) table.push_back({drive, (drive + 1) % 16, channel, kGround});
        volts.push_back(FrameFile::value(drive, frequency, channel, 0));
      }
    }
  }
  CHECK(input->layout().table == table);
  CHECK(input->read(0).volts == volts);
}

TEST_CASE("a linear sweep has even steps, and a renamed frame is still recognised") {
  Scratch scratch;
  const auto input = open_input(scratch.write("frame.txt", FrameFile{.sweep = "1000.0\n3000.0\n0\n3\n"}.text()));
  CHECK(input->layout().frequencies_hz == std::vector<double>{1000, 2000, 3000});
}

TEST_CASE("columns follow the second channel list") {
  Scratch scratch;
  const auto input = open_text(scratch, replaced(FrameFile{}.text(), "Pattern: 1,2,", "Pattern: 2,1,"));
  CHECK(input->layout().table[0].plus == 1);
  CHECK(input->layout().table[1].plus == 0);
}

TEST_CASE("differential modes pair the channels, and leave out those that are not connected") {
  Scratch scratch;
  const auto [mode, step] = GENERATE(table<int, int>({{2, 1}, {3, 3}, {4, 5}}));
  const auto input = open_text(scratch, FrameFile{.channels = 32, .mode = mode}.text());
  REQUIRE(input->layout().table.size() == 256);
  CHECK(input->layout().table[31] == Measurement{1, 2, 15, step - 1});
  CHECK(input->read(0).volts[31] == FrameFile::value(1, 0, 15, 0));

  const auto across = open_text(scratch, FrameFile{.channels = 32, .mode = mode, .boundary = 2}.text());
  CHECK(std::ssize(across->layout().table) == 16 * (16 - step));
}

TEST_CASE("the set-up file gives a short header its mode, and shows a frame to be cut short") {
  Scratch scratch;
  scratch.write(GENERATE("name.setUp", "name.setup"),
                "Version: 2\nEIT\nMeasureMode: 2\nCurrentExcitationPattern: \n1, 2, 1,\n2, 3, 1,\n3, 4, 1\n"
                "Settings: -1.0,0.0\n10000.0, 10000.0, 1.0, 1.0\n");
  CHECK(open_text(scratch, FrameFile{.header_rows = 11}.text())->layout().table[0].minus == 1);
  CHECK_THAT(refusal([&] { open_text(scratch, FrameFile{.drives = 2}.text()); }), ContainsSubstring("2 of the 3"));
}

TEST_CASE("a folder is read in the order of its numbers, whatever else is in it") {
  Scratch scratch;
  for (const int number : {100, 9, 10, 1}) {
    scratch.write(std::format("run2_{}.{}", number, number == 9 ? "EIT" : "eit"), FrameFile{.mark = number}.text());
  }
  scratch.write("._run2_1.eit", "macOS");
  scratch.write("notes.txt", "a cup");
  const auto input = open_input(scratch.path());
  REQUIRE(input->size() == 4);
  for (std::size_t index = 0; const int number : {1, 9, 10, 100}) {
    CHECK(input->read(index++).volts[0] == FrameFile::value(0, 0, 0, number));
  }

  scratch.write("run3_10.eit", FrameFile{}.text());
  CHECK_THAT(refusal([&] { open_input(scratch.path()); }), ContainsSubstring("same frame number"));
}

TEST_CASE("a damaged frame, even the first, keeps its place and spoils no other") {
  const std::string good = FrameFile{}.text();
  const std::string damaged = GENERATE_COPY(std::string(), good.substr(0, good.size() / 2),
                                            FrameFile{.drives = 15}.text(), replaced(good, "3.5\t", "3.5\tx") + "1 2\n",
                                            replaced(good, "3.125\t", "NaN\t"), replaced(good, "3.125\t", "1E30\t"),
                                            replaced(good, "3.125\t", ""), replaced(good, "40000", "50000"));
  const std::size_t bad = GENERATE(0, 2);
  Scratch scratch;
  for (std::size_t i = 0; i < 3; ++i) scratch.write(std::format("f_{}.eit", i), i == bad ? damaged : good);

  const auto input = open_input(scratch.path());
  REQUIRE(input->size() == 3);
  std::string problem;
  const FrameSet frame = input->read(bad, &problem);
  CHECK_FALSE(frame.plausible());
  CHECK(frame.volts.size() == 16 * 16 * 3);
  CHECK_THAT(problem, ContainsSubstring(std::format("f_{}.eit", bad)));
  CHECK(input->read(1).plausible());
}

TEST_CASE("what is not a frame is refused with the file's name and the cause") {
  const std::string good = FrameFile{}.text();
  const auto [text, message] = GENERATE_COPY(table<std::string, const char*>({
      {"", "is empty"},
      {"<!DOCTYPE html>\n<html>", "not a Sciospec .eit frame"},
      {std::string("\x00\x00\x00\x1F\xFF", 5), "not a Sciospec .eit frame"},
      {good.substr(0, 50), "cut short in its header"},
      {good.substr(0, good.size() - 40), "expected 32 numbers"},
      {replaced(good, "\n1\n3\n", "\n1\n2000000000\n"), "line 8: expected the number of frequencies (1 to 1024)"},
      {replaced(good, "3.125", "3,125"), "decimal point"},
      {replaced(good, "\n3 4\n", "\n3 0\n"), "two driven electrodes"},
  }));
  Scratch scratch;
  CHECK_THAT(refusal([&] { open_text(scratch, text); }), ContainsSubstring(message) && ContainsSubstring("name_1.eit"));
}

TEST_CASE("a folder without frames points to the one inside it") {
  Scratch scratch;
  std::filesystem::create_directory(scratch.path() / "setup");
  CHECK_THAT(refusal([&] { open_input(scratch.path()); }), ContainsSubstring((scratch.path() / "setup").string()));
}

TEST_CASE("real recordings give the numbers that their text shows") {
  const char* data = std::getenv("EIT_DATA");
  if (data == nullptr) SKIP("EIT_DATA is not set");

  const auto tank = open_input(std::filesystem::path(data) / "sciospec-tank/adjacent");
  CHECK(tank->size() == 255);
  CHECK(tank->layout().table.size() == 16 * 32);
  CHECK(tank->read(0).volts[1] == std::complex(-1.2601476907730103F, 0.15797023475170135F));

  const auto sweep = open_input(std::filesystem::path(data) / "sciospec-10freq-32el");
  CHECK(sweep->layout().frequencies_hz.at(1) == 112000);
  CHECK(sweep->read(6).volts.at(32 * 32) == std::complex(0.8963765501976013F, 0.2652246654033661F));
}

}  // namespace
}  // namespace eit::test
