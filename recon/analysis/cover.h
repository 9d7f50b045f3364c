#pragma once

#include <vector>

#include "protocol/types/image_set.h"

namespace eit {

/// A circle, in sensor radii.
struct Circle {
  double x = 0;
  double y = 0;
  double radius = 0;

  /// How far a point lies outside; negative inside.
  [[nodiscard]] double gap(double to_x, double to_y) const {
    return std::sqrt((to_x - x) * (to_x - x) + (to_y - y) * (to_y - y)) - radius;
  }
};

/// A pixel, and how much of it counts.
struct Share {
  int pixel;
  float weight;
};

using Cover = std::vector<Share>;

/// The sensor's pixels that a circle reaches into. Never empty: a circle that misses them all gets the nearest.
Cover cover_of(const Circle& circle, Grid grid);

}  // namespace eit
