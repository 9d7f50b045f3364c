#include "daemon/recorder/recorder.h"

#include <thread>

#include "daemon/recorder/backlog.h"
#include "daemon/recorder/usage_meter.h"
#include "protocol/recording/reader.h"
#include "tests/protocol/recording/samples.h"
#include "tests/scratch.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
using namespace test;
using namespace std::chrono_literals;

template <typename Condition>
void await(Condition condition) {
  for (int k = 0; k < 6000 && !condition(); ++k) std::this_thread::sleep_for(10ms);
  REQUIRE(condition());
}

/// A running recorder, with an experiment begun.
struct Bench {
  explicit Bench(const Recording& recording = {})
      : settings{.sensor = sample_description().sensor, .recording = recording, .state_dir = scratch.path()} {
    begin("one");
  }

  [[nodiscard]] fs::path folder(const std::string& name = "one") const { return scratch.path() / "recordings" / name; }

  void begin(const std::string& name) {
    recorder.begin({.name = name, .folder = folder(name)}, {.frequencies_hz = kHz, .electrodes = kElectrodes});
  }

  void add(std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t frame = begin; frame < end; ++frame) {
      const auto [moment, volts, burst] = sample_frame(frame);
      recorder.add(wire::Raw{frame, moment.time_ns, moment.elapsed_s}, volts);
      recorder.add(sample_trend(frame));
      recorder.add(sample_spheroid_fit(frame));
      const auto [header, pixels] = sample_image(frame);
      recorder.add(header, pixels);
    }
  }

  void await_recorded(std::uint64_t frames) const {
    await([&] { return recorder.disk().recorded == frames; });
  }

  Scratch scratch;
  Settings settings;
  Recorder recorder{settings};
  std::jthread thread{[this](const std::stop_token& stop) { recorder.run(stop); }};
};

TEST_CASE("Each file of a rotation stands alone, and together they hold everything") {
  Bench bench({.rotate_mb = 1});
  bench.recorder.set_instrument("01-0019");
  bench.recorder.set_regions({{"spheroid", 1, 2, 3}});
  bench.recorder.set_baseline("first", 3, sample_baseline("", 3).baseline);
  bench.add(0, 4000);
  bench.await_recorded(4000);

  RecordingReader all(bench.folder());
  REQUIRE(all.parts().size() > 2);
  CHECK(bench.recorder.disk().file == all.parts().back().file);
  REQUIRE(all.frame_count() == 4000);
  CHECK(all.trend_count() == 4000);
  CHECK(all.spheroid_fit_count() == 4000);
  for (std::size_t index = 0; index < 4000; ++index) REQUIRE(all.frame_moment(index).frame == index);
  REQUIRE(all.image_count() == 500);
  CHECK(all.image_moment(499).elapsed_s == 998);
  for (const auto& part : all.parts()) {
    RecordingReader one(part.file);
    CHECK(one.description().instrument == "01-0019");
    CHECK(one.baselines().at(0).first_frame == 3);
    CHECK(one.regions().at(0).regions.at(0).name == "spheroid");
  }

  for (const auto& [asked_s, frame] : {std::pair(-5.0, 0U), {2.9, 8}, {3.1, 16}, {700.2, 2800}, {1e9, 3992}}) {
    std::optional<StoredImage> image;
    await([&] { return (image = bench.recorder.image_near(asked_s)).has_value(); });
    CHECK(image->pixels == sample_image(frame).pixels);
  }
}

TEST_CASE("A spheroid fit is recorded even if nothing else is queued") {
  Bench bench;
  bench.recorder.add(sample_spheroid_fit(1));
  await([&] { return !bench.recorder.disk().file.empty(); });
  CHECK(RecordingReader(bench.folder()).read_spheroid_fits(0).at(0).spheroids.at(0).diameter_mm == 1.25);
}

TEST_CASE("Experiments keep apart, and nothing is recorded between them") {
  Bench bench({.images = false});
  bench.recorder.set_baseline("first", 0, sample_baseline("", 0).baseline);
  bench.add(0, 3);
  bench.recorder.end();
  bench.add(3, 6);
  bench.begin("two");
  bench.add(6, 10);
  bench.begin("one");
  bench.add(10, 11);
  bench.await_recorded(8);
  CHECK(RecordingReader(bench.folder()).parts().size() == 2);
  CHECK(RecordingReader(bench.folder()).frame_count() == 4);
  RecordingReader two(bench.folder("two"));
  CHECK(two.frame_count() == 4);
  CHECK(two.image_count() == 0);
  CHECK(two.baselines().empty());
}

TEST_CASE("What a disk refuses waits, and is recorded once it can be") {
  Bench bench;
  bench.scratch.write("recordings", "a file in the way");
  bench.add(0, 10);
  await([&] { return !bench.recorder.disk().problem.empty(); });
  CHECK_THAT(bench.recorder.disk().problem, ContainsSubstring(bench.folder().string()));
  CHECK(bench.recorder.disk().queued == 10);
  fs::remove(bench.scratch.path() / "recordings");
  bench.await_recorded(10);
  CHECK(bench.recorder.disk().problem.empty());
  CHECK(RecordingReader(bench.folder()).frame_count() == 10);

  // Nor does it go on writing to a file that someone has deleted.
  fs::remove_all(bench.folder());
  bench.add(10, 15);
  bench.await_recorded(15);
  CHECK(RecordingReader(bench.folder()).frame_count() == 5);
}

TEST_CASE("After a long failure the counters add up, and the recording tells of its gap") {
  constexpr std::uint64_t kFrames = 50'000;
  Bench bench;
  bench.scratch.write("recordings", "a file in the way");
  bench.add(0, kFrames);
  const wire::Disk full = bench.recorder.disk();
  CHECK(full.unrecorded > 0);
  CHECK(full.queued + full.unrecorded == kFrames);
  fs::remove(bench.scratch.path() / "recordings");
  bench.await_recorded(full.queued);
  bench.add(kFrames, kFrames + 1);
  bench.await_recorded(full.queued + 1);

  RecordingReader reader(bench.folder());
  CHECK(reader.frame_moment(full.queued).frame == kFrames);
  CHECK_THAT(reader.events().at(0).text, ContainsSubstring(std::format("(frames {} to {},", full.queued, kFrames - 1)));
}

TEST_CASE("A full backlog stays bounded, keeps marks, and tells what it lost") {
  constexpr std::size_t kLimit = 200'000;
  Backlog backlog(kLimit);
  backlog.aim(std::make_shared<Description>(sample_description()));
  for (std::uint64_t frame = 0; frame < 1000; ++frame) {
    backlog.add(sample_frame(frame));
    backlog.add(sample_image(frame));
  }
  backlog.add(wire::Event{"mark", "kept"});
  const Job full = backlog.take();
  const std::size_t kept = full.batch.frames.size();
  CHECK(full.bytes < kLimit * 9 / 8);
  CHECK(kept > 100);
  CHECK(backlog.lost_frames() == 1000 - kept);
  CHECK(full.batch.events.at(0).text == "kept");

  backlog.done(full);
  backlog.add(sample_frame(1000));
  const Batch after = backlog.take().batch;
  CHECK(after.frames.size() == 1);
  CHECK(after.events.at(0).kind == "unrecorded");
  CHECK_THAT(after.events[0].text,
             ContainsSubstring(std::format("{} frame sets (frames {} to 999,", 1000 - kept, kept)));
}

TEST_CASE("Spheroid fits do not overfill the backlog, and their loss is reported") {
  constexpr std::size_t kLimit = 100'000;
  Backlog backlog(kLimit);
  backlog.aim(std::make_shared<Description>(sample_description()));
  for (std::uint64_t frame = 0; frame < 1000; ++frame) backlog.add(sample_spheroid_fit(frame));
  const Job full = backlog.take();
  CHECK(full.bytes < kLimit * 9 / 8);
  backlog.done(full);
  CHECK_THAT(backlog.take().batch.events.at(0).text,
             ContainsSubstring(std::format(" {} spheroid fits", 1000 - full.batch.spheroids.size())));
}

TEST_CASE("The rate of filling is measured, and a pause does not count") {
  UsageMeter meter(60, 500);
  UsageMeter::Clock::time_point now;
  CHECK(meter.rate(now) == 0);
  meter.add(now, 0, true);
  CHECK(meter.rate(now) == 500);
  const auto run = [&](int minutes, std::uint64_t bytes) {
    for (int k = 0; k < minutes; ++k) meter.add(now += 1min, bytes, true);
    return meter.rate(now + 30s);
  };
  CHECK(run(15, 60'000) == 1000);
  CHECK(run(30, 120'000) == 2000);
  CHECK(meter.rate(now += 5h) == 0);
  CHECK(run(15, 60'000) == 1000);
}

}  // namespace
}  // namespace eit
