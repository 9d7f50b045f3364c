#include "tools/emulator/study_frames.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>

#include "tools/simulation/dose_study.h"

namespace eit::emulator {
namespace {

/// Between two keys of the empty sensor, its depth changes by 3%.
constexpr std::size_t kStudyIntervalCount = 3;
/// Of the spheroid's keys, over the diameter at seeding: from there to a control's last.
constexpr std::array<double, 2> kKeyDiameterRatios{1, 2};

}  // namespace

Scene make_study_scene(const TimeCourse& course, double hours, double volume_ratio) {
  constexpr double kSeedingRadius = 0.8 / 15;
  Scene scene = course.well ? course.well->get_scene(hours) : Scene{};
  if (volume_ratio == 0) return scene;
  Inclusion& spheroid = scene.inclusions.emplace_back(course.compute_objects(0).front().inclusion);
  spheroid.half_width = spheroid.half_height = kSeedingRadius * std::cbrt(volume_ratio);
  return scene;
}

std::vector<KeyFrame> make_study_keys(const TimeCourse& course) {
  std::vector<KeyFrame> keys;
  for (std::size_t index = 0; index <= kStudyIntervalCount; ++index) {
    const double hours = DoseStudy::kEndHours * static_cast<double>(index) / kStudyIntervalCount;
    keys.push_back({.scene = make_study_scene(course, hours, 0)});
  }
  for (const double hours : {0.0, DoseStudy::kEndHours}) {
    for (const double ratio : kKeyDiameterRatios) {
      keys.push_back({.scene = make_study_scene(course, hours, std::pow(ratio, 3))});
    }
  }
  return keys;
}

FrameSet interpolate_study(std::span<const FrameSet> solutions, const Sensor& sensor, double hours,
                           double volume_ratio) {
  std::vector<double> weights(solutions.size());
  const double progress = hours / DoseStudy::kEndHours;
  const std::size_t interval =
      std::min(static_cast<std::size_t>(progress * kStudyIntervalCount), kStudyIntervalCount - 1);
  weights[interval + 1] = progress * kStudyIntervalCount - static_cast<double>(interval);
  weights[interval] = 1 - weights[interval + 1];

  const double diameter_ratio = std::cbrt(volume_ratio);
  const int dimension_count = sensor.shape == Sensor::Shape::kWell ? 3 : 2;
  std::size_t key = kStudyIntervalCount + 1;
  for (const std::size_t empty_key : {0UZ, kStudyIntervalCount}) {
    for (const auto [key_ratio, other_ratio] : {kKeyDiameterRatios, {kKeyDiameterRatios[1], kKeyDiameterRatios[0]}}) {
      weights[key] = (empty_key == 0 ? 1 - progress : progress) * (diameter_ratio - other_ratio) /
                     (key_ratio - other_ratio) * std::pow(diameter_ratio / key_ratio, dimension_count);
      weights[empty_key] -= weights[key++];
    }
  }

  FrameSet result = solutions.front();
  for (std::size_t index = 0; index < result.volts.size(); ++index) {
    std::complex<double> sum;
    for (key = 0; key < weights.size(); ++key) sum += weights[key] * std::complex<double>(solutions[key].volts[index]);
    result.volts[index] = std::complex<float>(sum);
  }
  return result;
}

std::vector<std::size_t> find_rotated_rows(const MeasurementTable& table, const Sensor& sensor, int step_count) {
  std::map<Measurement, std::size_t> indices;
  for (std::size_t index = 0; index < table.size(); ++index) indices.emplace(sensor.wired(table[index]), index);
  const auto rotate = [&](int channel) {
    const int electrode = sensor.electrode_of(channel);
    return electrode == kGround ? kGround : (electrode + step_count) % sensor.electrodes;
  };
  std::vector<std::size_t> rows;
  for (const Measurement& row : table) {
    const auto found = indices.find({rotate(row.source), rotate(row.sink), rotate(row.plus), rotate(row.minus)});
    if (found == indices.end()) return std::views::iota(0UZ, table.size()) | std::ranges::to<std::vector>();
    rows.push_back(found->second);
  }
  return rows;
}

}  // namespace eit::emulator
