// What the history derives from its points and from the recordings: verdicts, regions' pasts and re-imaged spans.

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "daemon/history/history.h"
#include "protocol/recording/marks.h"
#include "protocol/recording/reader.h"
#include "protocol/recording/writer.h"
#include "tests/protocol/recording/samples.h"
#include "tests/scratch.h"

namespace eit::test {
namespace {

wire::Trend make_trend(double elapsed_s, const std::string& name, double value) {
  const std::vector<double> zeros(2), values(2, value);
  return {.frame = static_cast<std::uint64_t>(4 * elapsed_s),
          .elapsed_s = elapsed_s,
          .frequencies_hz = kHz,
          .regions = {{name, values, zeros, zeros, zeros, values}}};
}

nlohmann::json read_regions(const History& history) {
  return nlohmann::json::parse(history.trends(Section::parse("{}", "The request"))).at("regions");
}

std::vector<double> list_values(const nlohmann::json& region) { return region.at("value").at(0).at("mean"); }

/// Frames 0 to 7, a quarter of a second apart. The left half of each image is 1, and the right half 2.
void record_halves(const std::filesystem::path& directory, History& history, const std::string& region_name) {
  Batch batch{.baselines = {sample_baseline("first", 0), sample_baseline("forced", 4), sample_baseline("first", 7)}};
  for (std::uint64_t frame = 0; frame < 8; ++frame) {
    batch.frames.push_back(sample_frame(frame));
    std::vector<float>& pixels = batch.images.emplace_back(sample_image(frame)).pixels;
    for (std::size_t index = 0; index < pixels.size(); ++index) pixels[index] = index % 32 < 16 ? 1 : 2;
    history.add(batch.trends.emplace_back(make_trend(sample_moment(frame).elapsed_s, region_name, 9)));
  }
  RecordingWriter(directory / "1.h5", sample_description()).write(batch);
}

TEST_CASE("five days of stored growth with a kill in the last hour are judged at any time") {
  constexpr double kEndS = 5 * 86400, kDoseS = kEndS - 3600;
  const Scratch scratch;
  History history;
  history.open(scratch.path());
  std::mt19937 generator(3);
  std::normal_distribution<double> noise(1, 0.01);
  for (int minute = 0; minute * 60 <= kEndS; ++minute) {
    const double elapsed_s = 60.0 * minute;
    const double signal = std::exp2(std::min(elapsed_s, kDoseS) / 86400 - std::max(elapsed_s - kDoseS, 0.0) / 7200);
    history.add(make_trend(elapsed_s, "well", -signal * noise(generator)));
  }
  history.add(wire::Event{"mark", "drug", 0, kDoseS});
  history.add(wire::Event{"unreliable", "", 0, 86400});
  history.add(wire::Event{"reliable", "", 0, 90000});
  const auto judge = [&](double elapsed_s, const Imaging& imaging = {}) {
    return history.judge({imaging, 15, kHz.front(), elapsed_s}).summarize();
  };
  CHECK(judge(kDoseS).headline == "Growing");
  CHECK(judge(kEndS).headline == "Declining");
  // The signal has fallen by 1 - 2^-0.5 = 29%.
  CHECK_THAT(judge(kEndS).detail, Catch::Matchers::Matches(".*Down (2[7-9]|3[01])% since “drug”.*"));
  CHECK(judge(88000).kind == VerdictKind::kWithheld);
  CHECK(judge(kDoseS, {.mode = Mode::kFrequencyDifference, .reference_hz = 7e4}).headline == "Growing");
  CHECK(judge(kDoseS, {.mode = Mode::kFrequencyDifference, .reference_hz = 5e3}).headline == "No cells seen");
}

TEST_CASE("a region keeps its id and its trend when renamed, and is measured from the start when new or moved") {
  const Scratch scratch;
  History history;
  history.open(scratch.path());
  record_halves(scratch.path(), history, "well");
  const auto set_region = [&](double elapsed_s, const Region& region) {
    history.set_regions({elapsed_s, {region}});
    history.update_from_recordings([] {}, {});
    return read_regions(history).back();
  };
  CHECK(list_values(set_region(2, {"well", -2.5, 0, 1})) == std::vector<double>(8, 1));
  CHECK(read_regions(history).size() == 1);
  history.add(make_trend(2, "well", 5));

  const nlohmann::json renamed = set_region(2.1, {"left", -2.5, 0, 1});
  CHECK(renamed.at("id") == 1);
  CHECK(renamed.at("name") == "left");
  CHECK(list_values(renamed) == std::vector<double>{1, 1, 1, 1, 1, 1, 1, 1, 5});

  const nlohmann::json moved = set_region(2.2, {"left", 2.5, 0, 1});
  CHECK(moved.at("id") == 1);
  CHECK(list_values(moved) == std::vector<double>(8, 2));

  history.set_regions({2.3, {}});
  const nlohmann::json namesake = set_region(2.4, {"left", -2, 1, 1});
  CHECK(namesake.at("id") == 2);
  CHECK(list_values(namesake) == std::vector<double>(8, 1));

  const nlohmann::json before_restart = read_regions(history);
  history.open(scratch.path());
  set_region(3, {"left", -2, 1, 1});
  CHECK(read_regions(history) == before_restart);
}

TEST_CASE("a re-imaged span replaces the results and the baseline of its time, in the history and in the reader") {
  const Scratch scratch;
  History history;
  history.open(scratch.path());
  record_halves(scratch.path(), history, "well");
  std::filesystem::create_directory(scratch.path() / "reimaged");
  RecordingWriter(scratch.path() / "reimaged/1.hdf5", sample_description())
      .write({.baselines = {sample_baseline("first", 3)},
              .regions = {{0.75, {}}},
              .trends = {make_trend(0.75, "well", 3), make_trend(1.5, "well", 4)},
              .images = {sample_image(3)},
              .events = {{"reimaged", "", 0, 1.6}}});
  const std::vector<double> expected{9, 9, 9, 3, 4, 9};
  for (int run = 0; run < 2; ++run) {
    history.update_from_recordings([] {}, {});
    CHECK(list_values(read_regions(history).at(0)) == expected);
    history.open(scratch.path());
  }

  RecordingReader reader(scratch.path());
  std::vector<double> values;
  while (values.size() < reader.trend_count()) {
    for (const wire::Trend& trend : reader.trends(values.size())) values.push_back(trend.regions.at(0).value.at(0));
  }
  CHECK(values == expected);
  CHECK(reader.frame_count() == 8);
  REQUIRE(reader.image_count() == 5);
  CHECK(reader.parts().front().images == 5);
  CHECK(reader.locate_images(0).at(1).file.extension() == ".hdf5");
  CHECK(reader.locate_images(0).at(2).first_row == 7);
  CHECK(reader.image(3).pixels == sample_image(3).pixels);
  CHECK(reader.image_moment(4).frame == 7);
  REQUIRE(reader.baselines().size() == 1);
  CHECK(reader.baselines().front().id == "first");
}

TEST_CASE("each withdrawal removes one mark, in any order of the events") {
  const wire::Event wrong{"mark", "10 mM", 5, 1}, right{"mark", "10 µM", 5, 1};
  const auto withdraw = [](const wire::Event& mark) {
    return wire::Event{kMarkWithdrawnKind, mark.text, mark.time_ns, mark.elapsed_s};
  };
  // It is corrected twice, and so ends as it began.
  std::vector events{right, wrong, withdraw(right), right, withdraw(wrong)};
  std::mt19937 generator(1);
  for (int round = 0; round < 20; ++round) {
    std::ranges::shuffle(events, generator);
    std::vector remaining = events;
    remove_withdrawn_marks(remaining);
    REQUIRE(remaining.size() == 1);
    CHECK(remaining.front().text == right.text);
  }
}

}  // namespace
}  // namespace eit::test
