#include "protocol/recording/reader.h"

#include <atomic>
#include <catch2/generators/catch_generators.hpp>
#include <random>
#include <thread>

#include "protocol/recording/tables.h"
#include "protocol/recording/writer.h"
#include "protocol/util/text_file.h"
#include "tests/protocol/recording/samples.h"
#include "tests/scratch.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
using namespace test;

template <typename Header>
std::string text(const Header& header) {
  return wire::encode(header, {});
}

/// The frame sets, trends and spheroid fits must be the samples, from 0 on.
void check_rows(RecordingReader& reader, SampleFormat format = SampleFormat::kWithSpheroids) {
  for (std::size_t index = 0; index < reader.frame_count(); ++index) {
    const Moment moment = reader.frame_moment(index);
    REQUIRE(moment.frame == index);
    REQUIRE(moment.time_ns == sample_moment(index).time_ns);
    REQUIRE(moment.elapsed_s == sample_moment(index).elapsed_s);
    REQUIRE(reader.volts(index) == sample_frame(index).volts);
  }
  std::size_t index = 0;
  while (index < reader.trend_count()) {
    for (const wire::Trend& trend : reader.trends(index, 97))
      REQUIRE(text(trend) == text(sample_trend(index++, format)));
  }
  CHECK(index == reader.frame_count());
  CHECK(reader.trends(index).empty());

  for (index = 0; index < reader.spheroid_fit_count();) {
    for (const wire::Spheroids& fit : reader.read_spheroid_fits(index, 7)) {
      REQUIRE(text(fit) == text(sample_spheroid_fit(index++)));
    }
  }
  CHECK(index == (format == SampleFormat::kOriginal ? 0 : reader.frame_count()));
  CHECK(reader.read_spheroid_fits(index).empty());
}

void write_sample(const fs::path& file) {
  RecordingWriter writer(file, sample_description());
  Batch batch = sample_batch(0, 5);
  batch.baselines = {sample_baseline("first", 2)};
  batch.regions = {{0, {{"spheroid", 1, 2, 3}, {"=A1", -1, 0, 1}}}};
  batch.events = {{"mark", "10 µM drug added", 7, 1}};
  writer.write(batch);
  batch = sample_batch(5, 12);
  batch.instrument = "01-0020";
  batch.baselines = {sample_baseline("second", 5)};
  batch.regions = {{1.25, {}}};
  batch.events = {{"mark", "backdated", 6, 0.5}};
  writer.write(batch);
}

void check_sample(const fs::path& file, SampleFormat format = SampleFormat::kWithSpheroids) {
  RecordingReader reader(file);
  const Description& description = reader.description();
  const Description expected = sample_description();
  CHECK(description.experiment.name == expected.experiment.name);
  CHECK(description.experiment.notes == expected.experiment.notes);
  CHECK(description.experiment.started_ns == expected.experiment.started_ns);
  CHECK(description.instrument == "01-0020");
  CHECK(description.settings == expected.settings);
  CHECK(description.sensor == expected.sensor);
  CHECK(description.layout == expected.layout);
  CHECK(description.current_a == expected.current_a);
  CHECK(description.frame_rate == expected.frame_rate);

  CHECK(reader.frame_count() == 12);
  check_rows(reader, format);
  REQUIRE(reader.image_count() == 2);
  CHECK(reader.image_moment(1).frame == 5);
  CHECK(text(reader.image(1).header) == text(sample_image(5, format).header));
  CHECK(reader.image(1).pixels == sample_image(5).pixels);

  const auto events = reader.events();
  REQUIRE(events.size() == 2);
  CHECK(events[0].text == "backdated");
  CHECK(text(events[1]) == text(wire::Event{"mark", "10 µM drug added", 7, 1}));
  CHECK(reader.regions() == std::vector<StoredRegions>{{0, {{"spheroid", 1, 2, 3}, {"=A1", -1, 0, 1}}}, {1.25, {}}});

  const auto baselines = reader.baselines();
  REQUIRE(baselines.size() == 2);
  CHECK(baselines[1].id == "second");
  CHECK(baselines[1].first_frame == 5);
  CHECK(baselines[1].baseline.frames == 20);
  CHECK(baselines[1].baseline.faults == sample_baseline("", 5).baseline.faults);
  CHECK(baselines[1].baseline.mean.volts == sample_frame(5).volts);
}

void write_foreign(const fs::path& path, const std::string& format, int version) {
  JournaledFile file(path, JournaledFile::Access::kCreate);
  Tables tables(file, JournaledFile::Access::kCreate);
  tables.set("/", "format", format);
  tables.set("/", "format_version", version);
  tables.flush();
  file.write_journal();
  file.apply_journal();
}

TEST_CASE("A recording gives back all that was written") {
  Scratch scratch;
  write_sample(scratch.path() / "a.h5");
  check_sample(scratch.path() / "a.h5");
  CHECK(is_recording(scratch.path() / "a.h5"));
}

// Never change or replace these files. A change of the format adds one of its own.
TEST_CASE("The stored files of format version 1 open") {
  check_sample(EITD_SAMPLES "/version-1.h5", SampleFormat::kOriginal);
  check_sample(EITD_SAMPLES "/version-1-spheroids.h5");
}

TEST_CASE("An experiment that began without fit quality and spheroids continues with them") {
  Scratch scratch;
  fs::copy(EITD_SAMPLES "/version-1.h5", scratch.path() / "a.h5");
  RecordingWriter(scratch.path() / "b.h5", sample_description()).write(sample_batch(12, 20));
  RecordingReader reader(scratch.path());
  REQUIRE(reader.trend_count() == 20);
  REQUIRE(reader.spheroid_fit_count() == 8);
  CHECK(std::isnan(reader.trends(11).front().misfit));
  CHECK(reader.trends(11).front().uniform_level.empty());
  CHECK(std::isnan(reader.image(1).header.misfit));
  CHECK(reader.trends(12).front().misfit == 7);
  CHECK(text(reader.read_spheroid_fits(0).back()) == text(sample_spheroid_fit(19)));
}

TEST_CASE("A writer replaces no file, and leaves none without a batch") {
  Scratch scratch;
  const fs::path taken = scratch.write("a.h5", "precious");
  CHECK_THROWS(RecordingWriter(taken, sample_description()).write(sample_batch(0, 1)));
  CHECK(read_bytes(taken, 100) == "precious");
  CHECK(std::distance(fs::directory_iterator(scratch.path()), {}) == 1);
}

TEST_CASE("A folder reads in order of time, whatever its files are called") {
  Scratch scratch;
  for (const auto& [name, begin] : {std::pair("c.h5", 0), {"a.h5", 700}, {"b.h5", 1400}}) {
    Batch batch = sample_batch(begin, begin + 700);
    batch.baselines = {sample_baseline("first", 2)};
    RecordingWriter(scratch.path() / name, sample_description()).write(batch);
  }
  RecordingWriter(scratch.path() / "d.h5", sample_description()).write({.events = {{"stopped", "Stopped."}}});
  write_foreign(scratch.path() / "out.h5", "images", 1);
  scratch.write("._a.h5", "from macOS");

  RecordingReader reader(scratch.path());
  CHECK(reader.parts().size() == 4);
  CHECK(reader.frame_count() == 2100);
  check_rows(reader);
  CHECK(reader.image(2).header.frame == 1400);
  CHECK(reader.baselines().size() == 1);
  CHECK(reader.events().size() == 1);

  const auto open = [&] { RecordingReader again(scratch.path()); };
  fs::copy(scratch.path() / "a.h5", scratch.path() / "a (copy).h5");
  CHECK_THAT(refusal(open), ContainsSubstring("the same frame sets"));
  RecordingWriter(scratch.path() / "e.h5", sample_description("control")).write(sample_batch(0, 1));
  CHECK_THAT(refusal(open), ContainsSubstring("2 experiments"));
}

TEST_CASE("Foreign, newer and damaged files are refused by name") {
  Scratch scratch;
  const auto refused = [&](const std::string& name) {
    const std::string message = refusal([&] { RecordingReader reader(scratch.path() / name); });
    CHECK_THAT(message, ContainsSubstring(name));
    return message;
  };
  write_foreign(scratch.path() / "foreign.h5", "images", 1);
  CHECK_THAT(refused("foreign.h5"), ContainsSubstring("not a recording"));
  CHECK_FALSE(is_recording(scratch.path() / "foreign.h5"));
  write_foreign(scratch.path() / "newer.h5", std::string(kRecordingFormat), kRecordingVersion + 1);
  CHECK_THAT(refused("newer.h5"), ContainsSubstring("newer eitd"));
  CHECK_THAT(refused("absent.h5"), ContainsSubstring("No such file"));
  const std::string whole = read_bytes(EITD_SAMPLES "/version-1.h5", 1 << 20);
  for (const std::size_t size : {std::size_t{0}, std::size_t{20}, whole.size() / 2, whole.size() - 1}) {
    scratch.write("cut.h5", whole.substr(0, size));
    CHECK_THAT(refused("cut.h5"), ContainsSubstring("cut short"));
  }
}

TEST_CASE("A changed bit in a frame set is found, and spares the others") {
  Scratch scratch;
  std::string bytes = read_bytes(EITD_SAMPLES "/version-1.h5", 1 << 20);
  const auto volts = sample_frame(7).volts;
  bytes.at(bytes.find(std::string_view(reinterpret_cast<const char*>(volts.data()), 64)) + 40) ^= 1;
  RecordingReader reader(scratch.write("rotten.h5", bytes));
  CHECK_THAT(refusal([&] { reader.volts(7); }), ContainsSubstring("damaged"));
  CHECK(reader.volts(8) == sample_frame(8).volts);
}

TEST_CASE("A file with a ruined sector is read or refused, and nothing worse") {
  Scratch scratch;
  const std::string whole = read_bytes(
      GENERATE(as<fs::path>{}, EITD_SAMPLES "/version-1.h5", EITD_SAMPLES "/version-1-spheroids.h5"), 1 << 20);
  std::mt19937 random(1);
  int refused = 0;
  for (std::size_t round = 0; round < 2 * (whole.size() / 512); ++round) {
    std::string bytes = whole;
    const std::size_t sector = round / 2 * 512;
    std::generate_n(&bytes[sector], 512, [&] { return round % 2 == 0 ? 0 : random(); });
    refused += refusal([&] {
                 RecordingReader reader(scratch.write("ruined.h5", bytes));
                 reader.volts(reader.frame_count() - 1);
                 reader.trends(0);
                 reader.read_spheroid_fits(0);
                 reader.image(0);
                 reader.events();
                 reader.baselines();
                 reader.regions();
               }) != "(accepted)";
  }
  CHECK(refused > 10);
}

TEST_CASE("A file's counts are of one commit, however often it is opened") {
  Scratch scratch;
  RecordingWriter writer(scratch.path() / "live.h5", sample_description());
  writer.write(sample_batch(0, 1));
  std::atomic<bool> done = false;
  const std::jthread thread([&] {
    for (int begin = 1; begin < 90; ++begin) {
      writer.write(sample_batch(begin, begin + 1));
      std::this_thread::sleep_for(std::chrono::milliseconds(8));
    }
    done = true;
  });
  do {
    const RecordingReader reader(scratch.path());
    REQUIRE(reader.trend_count() == reader.frame_count());
    REQUIRE(reader.spheroid_fit_count() == reader.frame_count());
    REQUIRE(reader.image_count() == reader.frame_count());
  } while (!done);
}

TEST_CASE("A file reads true while it is being written") {
  Scratch scratch;
  RecordingWriter writer(scratch.path() / "live.h5", sample_description());
  writer.write(sample_batch(0, 40));
  RecordingReader early(scratch.path());
  std::atomic<bool> done = false;
  const std::jthread thread([&] {
    for (int begin = 40; begin < 1600; begin += 40) {
      writer.write(sample_batch(begin, begin + 40));
      std::this_thread::sleep_for(std::chrono::milliseconds(15));
    }
    done = true;
  });
  for (bool last = false; !last;) {
    last = done;
    RecordingReader reader(scratch.path());
    REQUIRE(reader.frame_count() % 40 == 0);
    REQUIRE(reader.image_count() == reader.frame_count() / 40);
    check_rows(reader);
    if (last) CHECK(reader.frame_count() == 1600);
  }
  CHECK(early.frame_count() == 40);
  check_rows(early);
}

}  // namespace
}  // namespace eit
