#include "recon/analysis/cover.h"

#include <algorithm>
#include <cmath>

namespace eit {
namespace {

/// The share of a square that a circle about the origin covers, from chords across the part where they meet.
double share_of_square(double x, double y, double half, double radius) {
  if (std::hypot(std::abs(x) + half, std::abs(y) + half) <= radius) return 1;
  constexpr int kChords = 32;
  const double left = std::max(x - half, -radius), step = (std::min(x + half, radius) - left) / kChords;
  if (step <= 0 || std::abs(y) - half >= radius) return 0;
  double area = 0;
  for (int i = 0; i < kChords; ++i) {
    const double at = left + (i + 0.5) * step, reach = std::sqrt(radius * radius - at * at);
    area += step * std::max(0.0, std::min(y + half, reach) - std::max(y - half, -reach));
  }
  return area / (4 * half * half);
}

}  // namespace

Cover cover_of(const Circle& circle, Grid grid) {
  const std::vector<int> inside = grid.inside_pixels();
  const auto gap = [&](int pixel) { return circle.gap(grid.x(pixel % grid.size), grid.y(pixel / grid.size)); };
  const double half = 1.0 / grid.size;
  Cover cover;
  for (const int pixel : inside) {
    if (gap(pixel) > 2 * half) continue;
    const auto weight = static_cast<float>(share_of_square(grid.x(pixel % grid.size) - circle.x,
                                                           grid.y(pixel / grid.size) - circle.y, half, circle.radius));
    if (weight > 0) cover.push_back({pixel, weight});
  }
  if (cover.empty()) cover.push_back({std::ranges::min(inside, {}, gap), 1e-6F});
  return cover;
}

}  // namespace eit
