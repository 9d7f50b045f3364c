#pragma once

// The voltages of a well of a DoseStudy, at any hour and living volume, from eight solutions that all wells share.

#include <span>
#include <vector>

#include "tools/emulator/culture_cycle.h"

namespace eit::emulator {

/// The sensor of `course`, `hours` after seeding. Its spheroid has `volume_ratio` times the volume at seeding, which is
/// that of 0.8 mm in a 15 mm sensor.
Scene make_study_scene(const TimeCourse& course, double hours, double volume_ratio);

/// The first is the empty sensor at 0 h.
std::vector<KeyFrame> make_study_keys(const TimeCourse& course);

/// Approximates the solution of make_study_scene() from those of all make_study_keys(). The empty sensor is piecewise
/// linear in time. The spheroid's signal per volume is bilinear in time and diameter.
FrameSet interpolate_study(std::span<const FrameSet> solutions, const Sensor& sensor, double hours,
                           double volume_ratio);

/// For each row of `table`, the row that lies `step_count` electrodes further round the sensor, so that one solution
/// gives wells that differ. The identity if `table` lacks any of those rows.
std::vector<std::size_t> find_rotated_rows(const MeasurementTable& table, const Sensor& sensor, int step_count);

}  // namespace eit::emulator
