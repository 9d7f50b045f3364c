#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "protocol/types/spheroid.h"
#include "protocol/types/trend.h"

namespace eit {

/// One of the things that a trend tells about a region.
struct Quantity {
  std::string_view name;
  std::vector<double> RegionTrend::* values;
  std::string_view label;  ///< For an axis.
};

inline constexpr std::array<Quantity, 5> kQuantities{{{"value", &RegionTrend::value, "Mean change"},
                                                      {"area_mm2", &RegionTrend::area_mm2, "Area (mm²)"},
                                                      {"x_mm", &RegionTrend::x_mm, "Centre x (mm)"},
                                                      {"y_mm", &RegionTrend::y_mm, "Centre y (mm)"},
                                                      {"sum_mm2", &RegionTrend::sum_mm2, "Summed contrast (mm²)"}}};

/// Throws std::out_of_range if there is none.
inline const Quantity& quantity_named(std::string_view name) {
  return kQuantities.at(std::ranges::find(kQuantities, name, &Quantity::name) - kQuantities.begin());
}

/// One of the numbers of a Spheroid.
struct SpheroidQuantity {
  std::string_view name;
  double Spheroid::* value;
};

/// The history stores its columns in this order.
inline constexpr std::array<SpheroidQuantity, 6> kSpheroidQuantities{{{"diameter_mm", &Spheroid::diameter_mm},
                                                                      {"diameter_sd_mm", &Spheroid::diameter_sd_mm},
                                                                      {"volume_mm3", &Spheroid::volume_mm3},
                                                                      {"volume_sd_mm3", &Spheroid::volume_sd_mm3},
                                                                      {"x_mm", &Spheroid::x_mm},
                                                                      {"y_mm", &Spheroid::y_mm}}};

}  // namespace eit
