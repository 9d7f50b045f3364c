// The same voltages, in each layout that tables have.

#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <format>
#include <numbers>
#include <random>
#include <tuple>

#include "drivers/files/input.h"
#include "tests/scratch.h"

namespace eit::test {
namespace {

constexpr int kElectrodeCount = 16;

/// Point electrodes on a uniform disc, with a phase, and 1% more in each frame. A driven electrode is 0.01 radii wide.
std::complex<double> compute_expected(const Measurement& row, std::size_t frame_index) {
  const auto compute_distance = [](int first, int second) {
    return std::max(0.01, 2 * std::abs(std::sin(std::numbers::pi * (first - second) / kElectrodeCount)));
  };
  const auto compute_potential = [&](int electrode) {
    if (electrode == kGround) return -5.0;
    return std::log(compute_distance(electrode, row.sink) / compute_distance(electrode, row.source));
  };
  return std::polar(1 + 0.01 * static_cast<double>(frame_index), -0.1) *
         (compute_potential(row.plus) - compute_potential(row.minus));
}

/// Pairs that span `distance` electrodes, and are more than `margin` electrodes from the drive.
MeasurementTable make_pair_table(int distance = 1, int margin = 0) {
  MeasurementTable table;
  for (int source = 0; source < kElectrodeCount; ++source) {
    for (int minus = 0; minus < kElectrodeCount; ++minus) {
      const Measurement row{source, (source + distance) % kElectrodeCount, (minus + distance) % kElectrodeCount, minus};
      int gap = kElectrodeCount;
      for (const int offset : {row.plus - source, row.plus - row.sink, minus - source, minus - row.sink}) {
        gap = std::min({gap, std::abs(offset), kElectrodeCount - std::abs(offset)});
      }
      if (gap > margin) table.push_back(row);
    }
  }
  return table;
}

/// `cell_format` takes the real part, the imaginary part, the frame number, and the electrodes a, b, m and n from 1.
std::string format_frames(const MeasurementTable& table, std::size_t frame_count, std::string_view cell_format,
                          std::size_t cells_per_line = 1) {
  std::string text;
  for (std::size_t index = 0; index < frame_count * table.size(); ++index) {
    const Measurement& row = table[index % table.size()];
    const std::size_t frame_index = index / table.size();
    const std::complex<double> value = compute_expected(row, frame_index);
    const std::tuple fields(value.real(), value.imag(), frame_index, row.source + 1, row.sink + 1, row.plus + 1,
                            row.minus + 1);
    text += std::apply([&](const auto&... each) { return std::vformat(cell_format, std::make_format_args(each...)); },
                       fields);
    text += (index + 1) % cells_per_line == 0 ? '\n' : ' ';
  }
  return text;
}

std::string repeat_last_line(const std::string& text) {
  return text + text.substr(text.rfind('\n', text.size() - 2) + 1);
}

void check_frames(Input& input, const MeasurementTable& table, std::size_t frame_count, bool is_complex) {
  CAPTURE(input.format());
  REQUIRE(input.size() == frame_count);
  REQUIRE(input.layout().table == table);
  double error = 0;
  for (std::size_t frame_index = 0; frame_index < frame_count; ++frame_index) {
    const FrameSet frame = input.read(frame_index);
    for (std::size_t index = 0; index < table.size(); ++index) {
      const std::complex<double> expected = compute_expected(table[index], frame_index);
      error += std::abs(std::complex<double>(frame.volts[index]) - (is_complex ? expected : expected.real()));
    }
  }
  CHECK(error < 1e-6 * static_cast<double>(frame_count * table.size()));
}

TEST_CASE("each table layout gives the same voltages") {
  struct TableLayout {
    const char* header;
    const char* cell_format;
    std::size_t cells_per_line;
    bool is_complex;
  };
  const TableLayout layout = GENERATE(values<TableLayout>({
      {"", "{0}", 1, false},
      {"", "{0}", 13, false},
      {"", "{0} {1}", 1, true},
      {"", "{0} {1}", 13, true},
      {"", "{0},{1},0.0003", 1, true},
      {"# Tank 3\n# Imag [V] Real [V] Current [A]\n", "{1} {0} 0.0003", 1, true},
      {"frame,voltage,SD\n", "{2},{0},0.001", 1, false},
      {"frame,trial,a,b,m,n,re,im\n", "{2},run1,{3},{4},{5},{6},{0},{1}", 1, true},
      {"Voltage (V);V+;V-;I+;I-;err\n", "{0};{5};{6};{3};{4};0.02", 1, false},
      {"", "{3} {4} {5} {6} {0}", 1, false},
      {"", "{2}\t{3}\t{4}\t{5}\t{6}\t{0}\t{1}", 1, true},
  }));
  // 13 frames of a row for each drive have 208 rows, and 16 have 256.
  const std::size_t frame_count = GENERATE(1, 2, 13, 16);
  const bool repeats_last_row = GENERATE(false, true);
  CAPTURE(layout.cell_format, layout.cells_per_line, frame_count, repeats_last_row);
  const std::string text =
      layout.header + format_frames(make_pair_table(), frame_count, layout.cell_format, layout.cells_per_line);
  const auto input = open_input(Scratch().write("t.txt", repeats_last_row ? repeat_last_line(text) : text));
  check_frames(*input, make_pair_table(), frame_count, layout.is_complex);
}

TEST_CASE("single-ended potentials and pairs far from the drive are recognised") {
  const MeasurementTable table =
      GENERATE(single_ended_table(kElectrodeCount, 0), single_ended_table(kElectrodeCount, 2), make_pair_table(1, 1),
               make_pair_table(3, 1));
  const std::size_t cells_per_line = table.size() / GENERATE(1, kElectrodeCount);
  check_frames(*open_input(Scratch().write("t.txt", format_frames(table, 3, "{0}", cells_per_line))), table, 3, false);
}

TEST_CASE("text between blocks of rows separates frames only if the blocks are equal") {
  const std::string block = format_frames(make_pair_table(), 1, "{0}", 13);
  const auto [before, after] = GENERATE(table<std::string, std::string>({{"", "end\n"}, {"Frame 7\n", ""}}));
  const std::string frame = before + block + after;
  CHECK(open_input(Scratch().write("t.txt", frame + frame + frame + frame))->size() == 4);
  CHECK_THAT(refusal([&] { open_input(Scratch().write("t.txt", frame + frame + block + block + frame)); }),
             ContainsSubstring("frames of equal size"));
}

TEST_CASE("stated electrodes serve any pair drive in any order") {
  std::mt19937 random(GENERATE(1, 2, 3));
  MeasurementTable table = make_pair_table(1);
  table.append_range(make_pair_table(5));
  std::ranges::shuffle(table, random);
  table.resize(100 + random() % 200);
  for (Measurement& row : table) {
    if (random() % 2 == 0) std::swap(row.plus, row.minus);
  }
  Scratch scratch;
  const auto values = scratch.write("values.txt", format_frames(table, 2, "{0}", table.size()));
  CHECK_THAT(refusal([&] { open_input(values); }), ContainsSubstring("--pattern"));
  const auto pattern = scratch.write("pattern.txt", format_frames(table, 1, "{3},{4},{5},{6}"));
  check_frames(*open_input(values, {.pattern_file = pattern}), table, 2, false);
  CHECK_THAT(refusal([&] { open_input(pattern); }), ContainsSubstring("give it with --pattern"));
  check_frames(*open_input(scratch.write("long.txt", format_frames(table, 2, "{3},{4},{5},{6},{0}"))), table, 2, false);
}

TEST_CASE("a missing row is NaN where frames are numbered, and is refused where they are not") {
  const auto drop_first_line = [](const std::string& text) { return text.substr(text.find('\n') + 1); };
  const std::string rows = drop_first_line(format_frames(make_pair_table(), 2, "{2},{3},{4},{5},{6},{0}"));
  const auto input = open_input(Scratch().write("t.csv", "frame,a,b,m,n,v\n" + rows));
  CHECK(std::isnan(input->read(0).volts.back().real()));
  CHECK(input->layout().table.back() == make_pair_table().front());
  CHECK_THAT(refusal([&] { open_input(Scratch().write("t.csv", rows)); }), ContainsSubstring("column named frame"));
}

TEST_CASE("rows of statistics are left out, unless the mean is all that there is") {
  const std::string row = format_frames(make_pair_table(), 1, "{0}", 208);
  const std::string other = format_frames(make_pair_table(), 1, "{1}", 208);
  const std::string text =
      GENERATE_COPY("first " + row + "Total " + other, "1 " + row + "TOTAL: " + other + "SD " + other,
                    "mean " + row + "std " + other);
  const auto input = open_input(Scratch().write("t.txt", text));
  check_frames(*input, make_pair_table(), 1, false);
  CHECK(input->get_warnings().size() == 1);
}

TEST_CASE("frequencies are selected by position or in Hz") {
  std::string text = "frequency (kHz),a,b,m,n,v\n";
  for (int khz = 1; khz <= 20; ++khz) {
    text += format_frames(make_pair_table(), 1, std::format("{},{{3}},{{4}},{{5}},{{6}},{}.5", khz, khz));
  }
  Scratch scratch;
  const auto file = scratch.write("t.csv", text);
  const auto [selection, expected_hz] = GENERATE(table<std::string, std::vector<double>>(
      {{"1:3", {2e3, 3e3}}, {"-2:", {19e3, 20e3}}, {"::9", {1e3, 10e3, 19e3}}, {"2e4, 4999", {5e3, 20e3}}}));
  const auto input = open_input(file, {.frequency_selection = selection});
  CHECK(input->layout().frequencies_hz == expected_hz);
  CHECK(input->read(0).volts.back().real() == expected_hz.back() / 1e3 + 0.5);
  for (const char* invalid : {"", ":", "5:5", "1500", "a:b", "::0"}) {
    CHECK_THAT(refusal([&] { open_input(file, {.frequency_selection = invalid}); }),
               ContainsSubstring("--select-frequencies"));
  }
}

}  // namespace
}  // namespace eit::test
