#include "drivers/files/own_sensitivity.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "drivers/files/sized_table.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

OwnSensitivity read_pixels(const Sensor& sensor) {
  const Matrix pixels = read_sized_table(sensor.pixels_file, 2);
  if (pixels.columns != 2) {
    throw InputError(std::format("{} has {} columns, but sensor.pixels_file needs two: each pixel's x and y in mm.",
                                 sensor.pixels_file, pixels.columns));
  }
  OwnSensitivity own;
  double reach_mm = 0;
  for (std::size_t row = 0; row < pixels.rows; ++row) {
    own.x_mm.push_back(pixels.at(row, 0).real());
    own.y_mm.push_back(pixels.at(row, 1).real());
    reach_mm = std::max(reach_mm, std::hypot(own.x_mm.back(), own.y_mm.back()));
  }
  // The corners of a full square grid lie at 1.41 radii.
  if (sensor.radii(reach_mm) < 0.6 || sensor.radii(reach_mm) > 1.5) {
    throw InputError(
        std::format("{}: the pixels reach {:.3g} mm from the origin, but the sensor's radius is {:g} mm. Give their "
                    "positions in mm from the sensor's centre.",
                    sensor.pixels_file, reach_mm, sensor.diameter_mm / 2));
  }
  return own;
}

}  // namespace

void load_own_sensitivity(Sensor& sensor) {
  if (sensor.sensitivity_file.empty()) return;
  OwnSensitivity own = read_pixels(sensor);
  const std::size_t pixels = own.x_mm.size();
  Matrix matrix = read_sized_table(sensor.sensitivity_file, pixels);
  if (matrix.columns != pixels) {
    throw InputError(std::format("{} is {} by {}, but {} lists {} pixels. The matrix needs a column for each.",
                                 sensor.sensitivity_file, matrix.rows, matrix.columns, sensor.pixels_file, pixels));
  }
  own.values = std::move(matrix.real);
  sensor.own_sensitivity = std::make_shared<const OwnSensitivity>(std::move(own));
}

}  // namespace eit
