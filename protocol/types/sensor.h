#pragma once

#include <memory>
#include <numbers>
#include <string>
#include <vector>

#include "protocol/types/frame_set.h"

namespace eit {

/// A sensitivity matrix that a user computed elsewhere, at pixels of their own.
struct OwnSensitivity {
  std::vector<double> x_mm;
  std::vector<double> y_mm;
  std::vector<float> values;  ///< [measurement, pixel]
};

/// The vessel and its electrodes, seen from above. The origin is the centre, y is up, and angles run
/// counter-clockwise from +x.
struct Sensor {
  enum class Shape { kDisc, kWell };
  enum class Surface { kFloor, kWall };

  double diameter_mm = 15;
  int electrodes = 16;
  double electrode_width_mm = 1.5;
  double first_electrode_deg = 90;
  bool clockwise = true;

  /// A disc is modelled in 2D and ignores the five fields that follow.
  Shape shape = Shape::kDisc;
  double height_mm = 3;  ///< Of the liquid.
  double layer_mm = 2;   ///< Imaged, from the floor up.
  Surface electrodes_on = Surface::kFloor;
  double electrode_ring_mm = 12.6;   ///< Diameter of the circle through the centres of floor electrodes.
  double electrode_length_mm = 1.2;  ///< Radial on the floor; from the floor up on the wall.

  /// The electrode that each of the instrument's channels is wired to: a permutation, or empty for "in order".
  std::vector<int> channel_map;

  /// The files that the settings name for `own_sensitivity`, which load_own_sensitivity() reads.
  std::string sensitivity_file;
  std::string pixels_file;
  std::shared_ptr<const OwnSensitivity> own_sensitivity;

  /// The direction of an electrode's centre. Electrodes count from 0 in code, and from 1 wherever users see them.
  [[nodiscard]] double electrode_angle_rad(int electrode) const {
    const double turns = first_electrode_deg / 360 + (clockwise ? -1.0 : 1.0) * electrode / electrodes;
    return 2 * std::numbers::pi * turns;
  }

  /// Channels beyond the map, and kGround, stand for themselves.
  [[nodiscard]] int electrode_of(int channel) const {
    return channel >= 0 && channel < std::ssize(channel_map) ? channel_map[channel] : channel;
  }

  /// A measurement between channels, as one between electrodes.
  [[nodiscard]] Measurement wired(const Measurement& row) const {
    return {electrode_of(row.source), electrode_of(row.sink), electrode_of(row.plus), electrode_of(row.minus)};
  }

  [[nodiscard]] bool floor_electrodes() const { return shape == Shape::kWell && electrodes_on == Surface::kFloor; }

  /// A length in sensor radii.
  [[nodiscard]] double radii(double length_mm) const { return 2 * length_mm / diameter_mm; }

  bool operator==(const Sensor&) const = default;
};

}  // namespace eit
