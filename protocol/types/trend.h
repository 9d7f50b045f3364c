#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace eit {

inline constexpr std::size_t kMaxRegions = 32;
inline constexpr std::size_t kMaxNameBytes = 100;

/// A circle in the sensor, in the sensor's coordinates.
struct Region {
  std::string name;
  double x_mm = 0;
  double y_mm = 0;
  double radius_mm = 0;

  bool operator==(const Region&) const = default;
};

/// What one image set shows in one region. Each list is by frequency, and every number is finite, except as
/// `area_mm2` says.
struct RegionTrend {
  std::string name;
  std::vector<double> value;     ///< The mean pixel.
  std::vector<double> area_mm2;  ///< Of what is in the region; NaN if that is below the resolution.
  std::vector<double> x_mm;      ///< Its centre; the region's own if nothing is there.
  std::vector<double> y_mm;
  std::vector<double> sum_mm2;  ///< The summed contrast: pixels times their area.
};

}  // namespace eit
