#include "recon/analysis/tracker.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "recon/analysis/follower.h"

namespace eit {

struct TrendTracker::State {
  double radius_mm;
  Grid grid;
  Follower follower{grid};
  bool follows = false;
  std::vector<Region> regions;
  std::vector<Cover> covers;
  std::vector<Region> objects;
  std::vector<int> inside = grid.inside_pixels();

  // The present image set.
  std::vector<float> pixels;
  Blobs blobs;

  [[nodiscard]] std::size_t area() const { return grid.size * grid.size; }

  [[nodiscard]] Circle circle(const Region& region) const {
    return {region.x_mm / radius_mm, region.y_mm / radius_mm, region.radius_mm / radius_mm};
  }

  /// The mean is taken over `body`, and all else over `cover`.
  [[nodiscard]] RegionTrend trend(const Region& region, const Cover& cover, const Cover& body) const {
    const double pixel_mm2 = std::pow(2 * radius_mm / grid.size, 2);
    RegionTrend result{.name = region.name};
    double resolved_weight = 0;
    for (const auto [pixel, weight] : cover) resolved_weight += double{weight} * blobs.resolved_weight[pixel];
    for (std::size_t first = 0; first < pixels.size(); first += area()) {
      double total = 0, weights = 0, sum = 0, filled = 0, mass = 0, x = 0, y = 0;
      for (const auto [pixel, weight] : body) {
        total += double{weight} * pixels[first + pixel];
        weights += weight;
      }
      for (const auto [pixel, weight] : cover) {
        sum += double{weight} * pixels[first + pixel];
        const double part = double{weight} * blobs.filled[first + pixel];
        if (part == 0) continue;
        if (blobs.resolved_weight[pixel] > 0) filled += weight;
        mass += part;
        x += part * grid.x(pixel % grid.size);
        y += part * grid.y(pixel / grid.size);
      }
      result.value.push_back(total / weights);
      result.sum_mm2.push_back(sum * pixel_mm2);
      result.area_mm2.push_back(resolved_weight < 0 ? std::numeric_limits<double>::quiet_NaN() : filled * pixel_mm2);
      // A pixel's centre can lie outside a region that is smaller than it.
      const auto place = [&](double moment, double own_mm) {
        const double mm = mass > 0 ? radius_mm * moment / mass : own_mm;
        return std::clamp(mm, own_mm - region.radius_mm, own_mm + region.radius_mm);
      };
      result.x_mm.push_back(place(x, region.x_mm));
      result.y_mm.push_back(place(y, region.y_mm));
    }
    return result;
  }
};

TrendTracker::TrendTracker(double diameter_mm, Grid grid, std::vector<Region> regions, std::vector<Region> objects)
    : state_(std::make_unique<State>(diameter_mm / 2, grid)) {
  State& s = *state_;
  s.follows = regions.empty();
  s.regions = std::move(regions);
  s.regions.resize(std::min(s.regions.size(), kMaxRegions));
  for (const Region& region : s.regions) s.covers.push_back(cover_of(s.circle(region), grid));
  if (!s.follows) return;
  s.regions.push_back({"well", 0, 0, s.radius_mm});
  s.covers.push_back(cover_of({0, 0, 2}, grid));
  s.objects = std::move(objects);
  for (const Region& object : s.objects) s.follower.adopt(object.name, s.circle(object));
}

TrendTracker::~TrendTracker() = default;

std::vector<RegionTrend> TrendTracker::measure(std::span<const float> pixels, std::span<const Spheroid> spheroids) {
  State& s = *state_;
  if (pixels.size() % s.area() != 0) throw std::logic_error("TrendTracker::measure was given another grid's pixels");
  s.pixels.resize(pixels.size());
  for (std::size_t first = 0; first < pixels.size(); first += s.area()) {
    for (const int pixel : s.inside) {
      const float value = pixels[first + pixel];
      s.pixels[first + pixel] = std::abs(value) < 1e15F ? value : 0;
    }
  }
  std::vector<Circle> measured;
  for (const Spheroid& spheroid : spheroids) {
    const double radius_mm = spheroid.kind == ObjectKind::kSpheroid ? spheroid.diameter_mm / 2 : 0;
    measured.push_back(s.circle({"", spheroid.x_mm, spheroid.y_mm, radius_mm}));
  }
  s.blobs = find_blobs(s.pixels, s.grid, measured);

  std::vector<RegionTrend> trends;
  trends.reserve(kMaxRegions);
  for (std::size_t k = 0; k < s.regions.size(); ++k) trends.push_back(s.trend(s.regions[k], s.covers[k], s.covers[k]));
  if (!s.follows) return trends;

  s.follower.update(s.blobs.list);
  s.objects.clear();
  for (const Track& track : s.follower.tracks()) {
    if (track.name.empty()) continue;
    const auto [x, y, radius] = track.circle;
    s.objects.push_back({track.name, x * s.radius_mm, y * s.radius_mm, radius * s.radius_mm});
    trends.push_back(s.trend(s.objects.back(), s.follower.territory(track), track.body));
  }
  return trends;
}

const std::vector<Region>& TrendTracker::objects() const { return state_->objects; }

}  // namespace eit
