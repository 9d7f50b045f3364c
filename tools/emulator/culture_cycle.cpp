#include "tools/emulator/culture_cycle.h"

#include <cmath>

namespace eit::emulator {
namespace {

constexpr double kKeyIntervalSeconds = 5;
constexpr double kKeyIntervalHours = 6;
constexpr double kDoseHours = 6 * kKeyIntervalHours;
constexpr double kMediumChangeHours = 8 * kKeyIntervalHours;
constexpr int kIntervalCount = 11;

}  // namespace

TimeCourse make_time_course(const Sensor& sensor, const std::vector<double>& frequencies_hz,
                            std::optional<int> well_seed) {
  constexpr double kInitialRadius = 0.7 / 15;
  // Three doublings of the volume double the diameter.
  TimeCourse course{.frequencies_hz = frequencies_hz,
                    .objects = {{{Inclusion::Shape::kSphere, 0.37, 0.25, kInitialRadius, kInitialRadius}, Tissue{}}},
                    .doubling_time_h = kDoseHours / 3,
                    .dose = Dose{.time_h = kDoseHours}};
  if (well_seed) {
    course.well.emplace(sensor, frequencies_hz.size(), *well_seed, RealisticWell::Options{});
    // A slow recovery keeps the conductivity of neighboring key frames within a few percent.
    course.medium_change = MediumChange{.time_h = kMediumChangeHours, .recovery_h = 2 * kKeyIntervalHours};
    if (sensor.shape != Sensor::Shape::kWell) course.medium_change->depth_step = 0;
  }
  return course;
}

Scene make_grown_scene(const TimeCourse& course) {
  Scene scene = course.compute_empty_scene(0);
  scene.inclusions = course.compute_scene(kDoseHours).inclusions;
  return scene;
}

std::vector<KeyFrame> make_cycle(const TimeCourse& course) {
  std::vector<KeyFrame> keys{{0, course.compute_empty_scene(0)}};
  for (int index = 0; index <= kIntervalCount; ++index) {
    const double seconds = index * kKeyIntervalSeconds, hours = index * kKeyIntervalHours;
    if (course.medium_change && hours == kMediumChangeHours) {
      keys.push_back({seconds, course.compute_scene(std::nextafter(hours, 0))});
    }
    keys.push_back({seconds, course.compute_scene(hours)});
  }
  // The spheroid is removed, and the drift runs backwards to 0 h, so that the next cycle matches the baseline again.
  constexpr int kRewindKeyCount = 3;
  const double removal_seconds = keys.back().seconds;
  for (int index = 0; index < kRewindKeyCount; ++index) {
    const double progress = static_cast<double>(index) / kRewindKeyCount;
    keys.push_back({std::lerp(removal_seconds, kCycleSeconds, progress),
                    course.compute_empty_scene((1 - progress) * kIntervalCount * kKeyIntervalHours)});
  }
  return keys;
}

}  // namespace eit::emulator
