#pragma once

#include <optional>
#include <vector>

#include "protocol/types/sensor.h"
#include "tools/simulation/time_course.h"

namespace eit::emulator {

inline constexpr double kCycleSeconds = 60;

/// A scene that is solved exactly. Frame sets between two key frames are interpolated; two at one time make a step.
struct KeyFrame {
  double seconds = 0;
  Scene scene;
};

/// One spheroid, which grows from 0.7 to 1.4 mm in a 15 mm sensor, and in proportion in others, and is dosed at 36 h.
/// With `well_seed` the sensor is a RealisticWell, whose medium is changed at 48 h; without it the sensor is ideal.
TimeCourse make_time_course(const Sensor& sensor, const std::vector<double>& frequencies_hz,
                            std::optional<int> well_seed);

/// The sensor as it is at 0 h, holding the spheroid as it is when dosed.
Scene make_grown_scene(const TimeCourse& course);

/// The key frames of one cycle, by time. The first is the empty sensor at 0 h, and follows the last at kCycleSeconds.
std::vector<KeyFrame> make_cycle(const TimeCourse& course);

}  // namespace eit::emulator
