#pragma once

#include <format>
#include <string>

#include "protocol/types/sensor.h"

namespace eit {

/// What a result was computed with.
struct Provenance {
  std::string software;
  std::string method;
  std::string sensor;
  std::string baseline;

  /// One line, without the parts that are empty.
  [[nodiscard]] std::string format_text() const {
    std::string text = "Software: " + software + ".";
    if (!method.empty()) text += " Method: " + method + ".";
    if (!sensor.empty()) text += " Sensor: " + sensor + ".";
    if (!baseline.empty()) text += " Baseline: " + baseline + ".";
    return text;
  }
};

inline std::string describe_sensor(const Sensor& sensor) {
  const bool is_well = sensor.shape == Sensor::Shape::kWell;
  return std::format("{:g} mm {} with {} electrodes{}", sensor.diameter_mm, is_well ? "well" : "disc",
                     sensor.electrodes, is_well ? std::format(" and {:g} mm of liquid", sensor.height_mm) : "");
}

}  // namespace eit
