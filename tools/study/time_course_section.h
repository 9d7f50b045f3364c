#pragma once

// The parts of a scene file that describe tissue, a realistic well and a time course. Each throws InputError.

#include <limits>
#include <vector>

#include "config/section.h"
#include "tools/simulation/time_course.h"

namespace eit {

inline constexpr Range kConductivity{1e-4, 1e4};
inline constexpr Range kSeed{0, std::numeric_limits<int>::max()};
inline constexpr int kMaxFrameCount = 100'000;

Tissue read_tissue(const Section& section);

RealisticWell read_imperfections(const Section& section, const Sensor& sensor, std::size_t frequency_count);

/// Sets the growth, the dose and the medium change of `course`, whose objects have been read, from `root.time_course`.
/// Returns the hours of each frame set: those listed, or `frame_count` evenly spaced ones.
std::vector<double> read_time_course(const Section& root, const Sensor& sensor, int frame_count, TimeCourse& course);

}  // namespace eit
