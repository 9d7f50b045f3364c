#include "config/sensor_section.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>

namespace eit {
namespace {

constexpr Range kLengthMm{0.001, 10000};

void refuse_unused(const Section& section, Section::Words keys, std::string_view needs) {
  for (const std::string_view key : keys) {
    if (section.has(key)) section.fail(key, std::format("applies only with {}. Set that, or remove it.", needs));
  }
}

/// A length that the mesh can resolve: between `least` and `most` diameters.
double read_length(const Section& section, std::string_view key, const Sensor& sensor, double least, double most,
                   std::optional<double> fallback = {}) {
  const double length_mm = section.number(key, kLengthMm, fallback);
  if (length_mm < least * sensor.diameter_mm || length_mm > most * sensor.diameter_mm) {
    section.fail(key,
                 std::format("is {}, but must be from {:g} to {:g} where diameter_mm is {}. Check both.", length_mm,
                             least * sensor.diameter_mm, most * sensor.diameter_mm, sensor.diameter_mm));
  }
  return length_mm;
}

/// A height within the liquid; all of it by default.
double read_level(const Section& section, std::string_view key, const Sensor& sensor) {
  const double level_mm = read_length(section, key, sensor, 1e-4, 10, sensor.height_mm);
  if (level_mm > sensor.height_mm) {
    section.fail(key, std::format("is {}, above the liquid, whose height_mm is {}. Give only the part that is under "
                                  "the liquid.",
                                  level_mm, sensor.height_mm));
  }
  return level_mm;
}

void read_well(const Section& section, Sensor& sensor) {
  sensor.shape = Sensor::Shape::kWell;
  sensor.height_mm = read_length(section, "height_mm", sensor, 1e-3, 10);
  sensor.layer_mm = read_level(section, "layer_mm", sensor);
  if (section.choice("electrodes_on", {"floor", "wall"}) == "wall") {
    refuse_unused(section, {"electrode_ring_mm"}, R"("electrodes_on": "floor")");
    sensor.electrodes_on = Sensor::Surface::kWall;
    sensor.electrode_length_mm = read_level(section, "electrode_length_mm", sensor);
    return;
  }
  sensor.electrode_ring_mm = section.number("electrode_ring_mm", kLengthMm);
  sensor.electrode_length_mm = read_length(section, "electrode_length_mm", sensor, 1e-3, 0.5);
  if (sensor.electrode_ring_mm + sensor.electrode_length_mm > sensor.diameter_mm * (1 + 1e-9)) {
    section.fail("electrode_ring_mm",
                 std::format("is {}, so electrodes {} mm long would reach past the wall, where diameter_mm is {}. Give "
                             "only the part of each that the liquid touches.",
                             sensor.electrode_ring_mm, sensor.electrode_length_mm, sensor.diameter_mm));
  }
  if (sensor.electrode_ring_mm <= sensor.electrode_length_mm) {
    section.fail("electrode_ring_mm", std::format("is {}, so electrodes {} mm long would meet in the centre. It is "
                                                  "the diameter of the circle through their centres.",
                                                  sensor.electrode_ring_mm, sensor.electrode_length_mm));
  }
}

void check_gaps(const Section& section, const Sensor& sensor) {
  const double angle = std::numbers::pi / sensor.electrodes;
  const bool floor = sensor.floor_electrodes();
  const double room_mm =
      floor ? (sensor.electrode_ring_mm - sensor.electrode_length_mm) * std::sin(angle) : sensor.diameter_mm * angle;
  if (sensor.electrode_width_mm >= 0.999 * room_mm) {
    section.fail("electrode_width_mm",
                 std::format("is {}, so the electrodes would touch: each has {:.3g} mm of room. Check it and {}.",
                             sensor.electrode_width_mm, room_mm, floor ? "electrode_ring_mm" : "diameter_mm"));
  }
}

std::vector<int> read_channel_map(const Section& section, int electrodes) {
  std::vector<int> map = section.integers("channel_map", {1, 1.0 * electrodes});
  if (std::ssize(map) != electrodes) {
    section.fail("channel_map",
                 std::format("has {} entries, but needs {}: the electrode that each channel is wired to.", map.size(),
                             electrodes));
  }
  for (const int electrode : map) {
    if (std::ranges::count(map, electrode) > 1) {
      section.fail("channel_map", std::format("names electrode {} more than once. Name each once.", electrode));
    }
  }
  for (int& electrode : map) --electrode;
  return map;
}

}  // namespace

Sensor read_sensor(const Section& section) {
  section.allow(kSensorKeys);
  Sensor sensor;
  const bool well = section.choice("shape", {"disc", "well"}, "disc") == "well";
  sensor.diameter_mm = section.number("diameter_mm", {0.1, 10000});
  sensor.electrodes = section.integer("electrodes", {8, 64});
  sensor.electrode_width_mm = section.number("electrode_width_mm", kLengthMm);
  sensor.first_electrode_deg = section.number("first_electrode_deg", {-360, 360}, sensor.first_electrode_deg);
  sensor.clockwise = section.boolean("clockwise", sensor.clockwise);
  if (well) {
    read_well(section, sensor);
  } else {
    refuse_unused(section, {"height_mm", "layer_mm", "electrodes_on", "electrode_ring_mm", "electrode_length_mm"},
                  R"("shape": "well")");
  }
  check_gaps(section, sensor);
  if (section.has("channel_map")) sensor.channel_map = read_channel_map(section, sensor.electrodes);
  if (section.has("sensitivity_file") || section.has("pixels_file")) {
    sensor.sensitivity_file = section.path("sensitivity_file");
    sensor.pixels_file = section.path("pixels_file");
  }
  return sensor;
}

}  // namespace eit
