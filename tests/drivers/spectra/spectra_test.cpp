#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <clocale>
#include <locale>
#include <random>

#include "drivers/spectra/instrument.h"
#include "drivers/spectra/log.h"
#include "protocol/types/opposite_table.h"
#include "tests/drivers/bench.h"
#include "tests/scratch.h"
#include "tools/emulator/spectra_unit.h"

using namespace eit;
using namespace eit::spectra;
using Catch::Matchers::ContainsSubstring;
using Values = std::vector<std::complex<float>>;

namespace {

const Mode& kEight = *mode_with_electrodes(8);
const Mode& kSixteen = *mode_with_electrodes(16);

/// Value i is 1000 + `first` + i ohms.
Values numbered(std::size_t count, std::size_t first = 0) {
  Values values;
  for (std::size_t i = 0; i < count; ++i)
    values.emplace_back(static_cast<float>(static_cast<double>(1000 + first + i) / 1000));
  return values;
}

std::string line_of(const Values& values, bool padded = false) {
  std::string line = "magnitudes: ";
  for (const auto value : values) line += format_value(1000.0 * value.real(), padded) + ',';
  return line;
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

class NumberedMagnitudes final : public emulator::Specimen {
 public:
  explicit NumberedMagnitudes(const Mode& mode) : mode_(mode) {}

  [[nodiscard]] int electrodes(int /*driven*/) const override { return mode_.electrodes; }
  [[nodiscard]] bool single_ended() const override { return false; }
  void prepare(const Layout& layout, double /*current_a*/, double /*frame_rate*/) override {
    frequencies_hz_ = layout.frequencies_hz;
  }

  /// The values are larger by 1 ohm for each 10 Hz away from the default frequency.
  Values measure(std::uint64_t /*frame*/) override {
    Values values;
    for (const double hz : frequencies_hz_) {
      values.append_range(numbered(mode_.values(), static_cast<std::size_t>(std::abs(hz - kDefaultFrequencyHz) / 10)));
    }
    return values;
  }

 private:
  Mode mode_;
  std::vector<double> frequencies_hz_;
};

struct SpectraBench : Wire {
  explicit SpectraBench(const Mode& mode, const Source& source = {.frequencies_hz = {25e3}},
                        emulator::SpectraUnit::Options options = {})
      : specimen(mode),
        unit(specimen, std::move(options)),
        driver(spectra::make_instrument(link_to(unit), source, mode.electrodes)) {}

  Connection start() {
    Connection connection = driver->connect();
    driver->start(0);
    return connection;
  }

  Values next_whole() {
    for (const auto began = std::chrono::steady_clock::now();
         std::chrono::steady_clock::now() - began < std::chrono::minutes(1);) {
      for (Values& values : driver->receive({}).frame_sets) {
        if (!values.empty()) return values;
      }
    }
    return {};
  }

  NumberedMagnitudes specimen;
  emulator::SpectraUnit unit;
  std::unique_ptr<Instrument> driver;
};

}  // namespace

TEST_CASE("The Spectra's table and lines are those of its firmware") {
  const MeasurementTable table = opposite_table(16);
  CHECK((table[0] == Measurement{0, 8, 2, 1} && table[1] == Measurement{0, 8, 3, 2}));
  CHECK((table.back() == Measurement{15, 7, 14, 13}));
  CHECK((opposite_table(8).size() == 32 && table.size() == 192 && opposite_table(32).size() == 896));
  CHECK(line_of(numbered(192), true).size() + 2 == 2702);
  CHECK(format_value(113.58, true) == "     170.3750");
  CHECK(format_value(113.58) == "170.3750");
  CHECK(format_value(1e12) == "134217727.9375");
}

TEST_CASE("A Spectra's values read the same in every spelling, and under a decimal-comma locale") {
  struct Comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
  std::ignore = std::setlocale(LC_NUMERIC, "de_DE.UTF-8");  // Where it is installed.
  const std::string pair =
      GENERATE("169.8750,168.0000,", "     169.8750,     168.0000,", "  169.8750 ,  168.0000 , ", "169.875,168,");
  const Frame frame = parse_frame(GENERATE("magnitudes: ", "magnitudes : ") + repeated(pair, 16), kEight);
  const std::string printed = format_value(113.25);
  std::locale::global(before);
  REQUIRE(frame.damage.empty());
  CHECK((frame.values[30] == 0.11325F && frame.values[31] == 0.112F));
  CHECK(printed == "169.8750");
}

TEST_CASE("No current and an overflow both read as 0") {
  const Frame frame = parse_frame(
      "magnitudes: 134217727.9375,0,       0.0000," + repeated(GENERATE("     169.8750,", "169.8750,"), 29), kEight);
  REQUIRE(frame.damage.empty());
  CHECK((Values(frame.values.begin(), frame.values.begin() + 4) == Values{0, 0, 0, 0.11325F}));
  CHECK_FALSE(is_frame("magnitudes:200;170.3750"));
  CHECK_FALSE(parse_frame("magnitudes: nan," + repeated("1,", 31), kEight).damage.empty());
}

TEST_CASE("Whatever bytes a stream of padded values loses or doubles, a frame that comes out is exact") {
  const Values values = numbered(32);
  const std::string line = line_of(values, true) + "\r\n";
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string stream = line;
    const std::size_t at = random() % line.size();
    const std::size_t size = 1 + random() % 40;
    if (trial % 2 == 0) stream.erase(at, size);
    if (trial % 2 == 1) stream.insert(at, line.substr(at, size));
    stream += line;
    Lines lines;
    int whole = 0;
    for (std::size_t first = 0; first < stream.size(); first += size) {
      lines.feed(std::string_view(stream).substr(first, size));
      while (const auto text = lines.next()) {
        const Frame frame = is_frame(*text) ? parse_frame(*text, kEight) : Frame{.damage = "none"};
        if (!frame.damage.empty()) continue;
        INFO(stream);
        // What remains of a value can be a bare 0, which stands for none.
        REQUIRE(std::ranges::equal(frame.values, values,
                                   [](auto read, auto sent) { return read == sent || read == 0.0F; }));
        ++whole;
      }
    }
    REQUIRE(whole > 0);
  }
}

TEST_CASE("A Spectra is put into the mode for the sensor") {
  const Mode mode = GENERATE(from_range(kImagingModes));
  SpectraBench bench(mode, {.frequencies_hz = {25e3}}, {.initial_mode = GENERATE('a', 'c', 'd', 'h')});
  const Connection connection = bench.start();
  CHECK((bench.next_whole() == numbered(mode.values())));
  CHECK(connection.state.firmware == "2.16.0");
  CHECK(connection.frame_rate == (mode.electrodes == 8 ? 35 : mode.electrodes == 16 ? 6 : 1.3));
  CHECK((wire::layout_of(bench.driver->describe()) == Layout{opposite_table(mode.electrodes), {25e3}, true}));
}

TEST_CASE("A Spectra's damaged frames are explained, and it is brought back") {
  using Kind = emulator::Glitch::Kind;
  const auto [kind, words] = GENERATE(table<Kind, std::string>({{Kind::kFailed, "FAILED Impedance Measurement"},
                                                                {Kind::kMode, "32 values where 192 are expected"},
                                                                {Kind::kFlip, "garbled"}}));
  SpectraBench bench(kSixteen);
  bench.start();
  bench.next_whole();
  bench.unit.suffer({kind, {}}, bench.now);
  CHECK_THAT(gather(*bench.driver, 3).damage, ContainsSubstring(words));
  CHECK((bench.next_whole() == numbered(192)));
}

TEST_CASE("A Spectra's messages are parsed, and its versions are compared by number") {
  const auto status = parse_status("# #OpenEIT fw=2.16.0 git=v2.15.0-dirty mode=d n=192,label=fw2.16.0_mux2");
  CHECK((status.value().firmware == Version{2, 16, 0} && status->mode == 'd' && status->value_count == 192));
  CHECK((parse_excitation("#m f=10000 x=300") == Excitation{10'000, 300}));
  CHECK_FALSE(parse_excitation("#ERR m f=10000 x=300"));
  CHECK_FALSE(parse_version("latest"));
  for (const char* version : {"2.16.0", "v2.16", "2.100.1-dirty", "3.0.0"}) {
    CHECK_NOTHROW(require_supported_firmware(parse_version(version).value(), "It"));
  }
  for (const char* version : {"2.15.9", "2.9.0", "1.20.0"}) {
    CHECK_THROWS_WITH(require_supported_firmware(parse_version(version).value(), "It"), ContainsSubstring("Update"));
  }
}

TEST_CASE("Messages between a Spectra's frames are no damage, and a lost decimal is") {
  SpectraBench bench(kEight);
  bench.start();
  Lines lines;
  lines.feed("#note: magnitudes: 1,2,3\r\n");
  CHECK(is_message(lines.next().value()));
  CHECK_FALSE(lines.next());
  CHECK_FALSE(parse_frame("magnitudes: 169.850," + repeated("169.8750,", 31), kEight).damage.empty());

  for (const std::string_view command : {"bogus\n", "m\n", "v\n"}) {
    bench.unit.receive(Wire::Bytes(command.begin(), command.end()), bench.now);
    for (std::size_t frame_count = 0; frame_count < 4;) {
      const Arrivals arrivals = bench.driver->receive({});
      REQUIRE((arrivals.bad_bytes == 0 && arrivals.damage.empty()));
      frame_count += arrivals.frame_sets.size();
    }
  }
}

TEST_CASE("A Spectra is stepped through the frequencies, also when it misses commands or reboots") {
  SpectraBench bench(kEight, {.frequencies_hz = {10e3, 35e3, 20e3}, .amplitude_mv = 250});
  std::mt19937 random(1);
  SECTION("Undisturbed") {}
  SECTION("Every eighth command is lost") {
    bench.tamper = [&](Wire::Bytes& command) {
      if (bench.sent.size() % 8 == 0) command.clear();
    };
  }
  REQUIRE(bench.start().state.amplitude_mv == 250);
  Values expected = numbered(32, 1500);
  expected.append_range(numbered(32, 1000));
  expected.append_range(numbered(32, 500));
  for (int index = 0; index < 40; ++index) {
    if (index % 4 == 1) {
      for (auto count = random() % 30; count > 0; --count) bench.driver->receive({});
      bench.unit.suffer({emulator::Glitch::Kind::kReboot, {}}, bench.now);
    }
    REQUIRE((bench.next_whole() == expected));
    REQUIRE(bench.unit.get_excitation().amplitude_mv == 250);
  }
}

TEST_CASE("A Spectra that does not hold its excitation is refused") {
  SpectraBench bench(kEight, {.frequencies_hz = {25e3}, .amplitude_mv = 900});
  CHECK_THROWS_WITH(bench.start(), ContainsSubstring("600 mV where 25000 Hz and 900 mV") && ContainsSubstring("#ERR"));
}

TEST_CASE("A Spectra's burst or stop ends its frame sets, though not its current") {
  SpectraBench bench(kSixteen);
  CHECK(bench.driver->connect().current_stays_on);
  bench.driver->start(3);
  CHECK(gather(*bench.driver, 4).frame_sets.size() == 3);
  bench.driver->start(0);
  bench.driver->stop();
  CHECK(gather(*bench.driver, 1).frame_sets.empty());
}

TEST_CASE("A Spectra log reads the same however it was saved") {
  const std::string end = GENERATE("\n", "\r\n", "\r", "\r\n\n");
  std::string text = "0.0625,    17.0000," + end + "#OpenEIT fw=2.16.0 git=1 mode=c n=32" + end +
                     line_of(numbered(32)) + end + "mode 4: 16 electrode imaging" + end;
  for (int frame = 0; frame < 40; ++frame) text += end + "12:00:01.250 -> " + line_of(numbered(192, frame));
  SECTION("Plain") {}
  SECTION("With a byte-order mark") { text = "\xEF\xBB\xBF" + text; }
  SECTION("UTF-16") { text = test::utf16(text); }
  test::Scratch scratch;
  const auto file = scratch.write("log.txt", text);
  REQUIRE(is_log(file));
  const auto input = open_log(file);
  REQUIRE(input->size() == 41);
  CHECK(input->layout().magnitudes);
  CHECK((input->read(40).volts == numbered(192, 39) && input->read(1).volts == numbered(192)));
  std::string problem;
  CHECK_FALSE(input->read(0, &problem).plausible());
  CHECK_THAT(problem, ContainsSubstring("log.txt, frame 1 has 32 values where 192"));
  CHECK((open_log(file, {.electrodes = 8})->read(0).volts == numbered(32)));
}

TEST_CASE("A Spectra log must state a supported firmware, and its messages give its frequency and mode") {
  test::Scratch scratch;
  const std::string frame = line_of(numbered(192)) + "\n";
  const auto bare = scratch.write("bare.txt", frame);
  CHECK_THROWS_WITH(open_log(bare), ContainsSubstring("--spectra-firmware"));
  CHECK_THROWS_WITH(open_log(bare, {.spectra_firmware = "2.15.0"}), ContainsSubstring("Update the firmware"));
  CHECK(open_log(bare, {.spectra_firmware = "2.16.1"})->get_firmware() == "2.16.1");
  const std::string status = "#OpenEIT fw=2.16.0 mode=d n=192\n";
  CHECK_THROWS_WITH(open_log(scratch.write("two.txt", status + frame + test::replaced(status, "16", "17") + frame)),
                    ContainsSubstring("2.16.0, 2.17.0"));

  const auto input = open_log(scratch.write(
      "log.txt", status + frame + "#m f=10000 x=300\n" + frame + frame + test::replaced(status, "=d", "=f") + frame));
  CHECK(input->layout().frequencies_hz == std::vector{10e3});
  for (std::size_t index = 0; index < 4; ++index) CHECK(input->read(index).plausible() == (index == 1 || index == 2));
}

TEST_CASE("What is no usable Spectra log is told apart") {
  test::Scratch scratch;
  CHECK_FALSE(is_log(scratch.write("table.csv", "magnitudes: day 1\n1,2,3\n")));
  const auto early = scratch.write("early.txt", "\nmagnitudes : " + repeated("  27000.1250 , ", 28));
  REQUIRE(is_log(early));
  CHECK_THROWS_WITH(open_log(early), ContainsSubstring("early.txt") && ContainsSubstring("have 28 values"));
}
