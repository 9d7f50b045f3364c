// Writes an experiment whose course is known, one frame set a minute and one file a day.
// Usage: make_experiment FOLDER NAME MINUTES DOSE_MINUTE SURVIVAL MARK
// A disc of radius 1.5 mm at (3, 2) has the contrast -0.1 (1 + minute / DOSE_MINUTE) / (1 + frequency's index). From
// the dose on, that is multiplied by SURVIVAL. The region NAME has twice its radius. Its area is 7 mm², but NaN at the
// highest frequency and in minutes 10 to 14. The uniform level is -1e-4 minute (1 + frequency's index). Minutes 30 to
// 34 are unreliable. Spheroid 1 has the volume 0.1 (1 + minute / DOSE_MINUTE) mm³, times SURVIVAL after the dose, and
// is not found in minutes 60 to 64. Object 2 is a bubble in minutes 10 to 14, and object 3 is irregular in minutes 20
// to 24.

#include <cmath>
#include <format>
#include <iostream>
#include <numbers>
#include <random>
#include <utility>

#include "protocol/recording/writer.h"
#include "protocol/wire/trend_of.h"
#include "recon/analysis/tracker.h"

using namespace eit;

namespace {

constexpr std::int64_t kStartNs = 1'800'000'000'000'000'000;
constexpr int kDay = 1440;

std::int64_t time_ns(double elapsed_s) { return kStartNs + static_cast<std::int64_t>(elapsed_s) * 1'000'000'000; }

std::vector<float> draw(double contrast, std::mt19937& random) {
  const Grid grid;
  std::uniform_real_distribution<float> noise(-1e-4F, 1e-4F);
  std::vector<float> pixels(4 * 64 * 64);
  for (const int pixel : grid.inside_pixels()) {
    const bool in_disc = std::hypot(7.5 * grid.x(pixel % 64) - 3, 7.5 * grid.y(pixel / 64) - 2) < 1.5;
    for (int f = 0; f < 4; ++f) pixels[f * 64 * 64 + pixel] = (in_disc ? contrast / (1 + f) : 0) + noise(random);
  }
  return pixels;
}

bool is_in_five_minutes_from(int first_minute, int minute) {
  return minute >= first_minute && minute < first_minute + 5;
}

std::vector<Spheroid> make_objects(int minute, double volume_mm3) {
  std::vector<Spheroid> objects;
  const double diameter_mm = std::cbrt(6 * volume_mm3 / std::numbers::pi);
  if (!is_in_five_minutes_from(60, minute)) {
    objects.push_back({1, ObjectKind::kSpheroid, 3, 2, diameter_mm, 0.04 * diameter_mm, volume_mm3, 0.12 * volume_mm3});
  }
  if (is_in_five_minutes_from(10, minute)) objects.push_back({2, ObjectKind::kBubble, -4, 0, NAN, NAN, NAN, NAN});
  if (is_in_five_minutes_from(20, minute)) objects.push_back({3, ObjectKind::kIrregular, 0, -3, NAN, NAN, NAN, NAN});
  return objects;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::filesystem::path folder = arguments.at(0);
  const int minutes = std::stoi(arguments.at(2));
  const int dose = std::stoi(arguments.at(3));
  const Description about{.experiment = {.name = arguments.at(1), .notes = "<b>notes</b>", .started_ns = kStartNs},
                          .settings = "{}",
                          .layout = {single_ended_table(16, 0), {10e3, 20e3, 50e3, 70e3}},
                          .current_a = 1e-4};
  const std::vector<Region> regions{{arguments.at(1), 3, 2, 3}};
  TrendTracker tracker(15, Grid{}, regions);
  std::mt19937 random(1);
  std::filesystem::create_directories(folder);

  std::optional<RecordingWriter> writer;
  Batch batch{.regions = {{0, regions}}};
  for (int minute = 0; minute < minutes; ++minute) {
    if (minute % kDay == 0) writer.emplace(folder / std::format("day-{:02}.h5", minute / kDay), about);
    const Moment now{static_cast<std::uint64_t>(minute), time_ns(60.0 * minute), 60.0 * minute};
    const bool reliable = !is_in_five_minutes_from(30, minute);
    const wire::Image header{.frame = now.frame,
                             .acquired_ns = now.time_ns,
                             .elapsed_s = now.elapsed_s,
                             .shape = {4, 64, 64},
                             .frequencies_hz = about.layout.frequencies_hz,
                             .misfit = reliable ? 1.0 : 25.0,
                             .reliable = reliable,
                             .baseline = "first",
                             .diameter_mm = 15};
    const double survival = minute > dose ? std::stod(arguments.at(4)) : 1;
    batch.frames.push_back({now, std::vector<std::complex<float>>(about.layout.size(), 0.01F)});
    batch.images.push_back({header, draw(-0.1 * (1 + 1.0 * minute / dose) * survival, random)});
    wire::Trend& trend = batch.trends.emplace_back(wire::trend_of(header, tracker.measure(batch.images.back().pixels)));
    for (int f = 0; f < 4; ++f) {
      trend.uniform_level.push_back(-1e-4 * minute * (1 + f));
      trend.regions.at(0).area_mm2[f] = f == 3 || is_in_five_minutes_from(10, minute) ? NAN : 7;
    }
    batch.spheroids.push_back(
        wire::make_spheroids_message(header, make_objects(minute, 0.1 * (1 + 1.0 * minute / dose) * survival)));
    if (minute == dose)
      batch.events.push_back({"mark", arguments.at(5), time_ns(now.elapsed_s + 30), now.elapsed_s + 30});
    if (minute % 60 == 59 || minute == minutes - 1) writer->write(std::exchange(batch, {}));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
