#pragma once

#include <memory>
#include <span>
#include <vector>

#include "protocol/types/image_set.h"
#include "protocol/types/trend.h"

namespace eit {

/// Measures image sets, in order, region by region. With no regions it follows "well", and each object that it finds
/// as "object 1", "object 2" ... One thread at a time may call.
class TrendTracker {
 public:
  /// `objects` are those that an earlier tracker had found.
  TrendTracker(double diameter_mm, Grid grid, std::vector<Region> regions, std::vector<Region> objects = {});
  ~TrendTracker();

  /// `pixels` is [frequency, row, column]. At most kMaxRegions come back. Each of `spheroids` is followed as an object
  /// however small it is, and its diameter decides whether it has an `area_mm2`.
  std::vector<RegionTrend> measure(std::span<const float> pixels, std::span<const Spheroid> spheroids = {});

  /// Those found so far, each with a circle that holds it. They change seldom.
  [[nodiscard]] const std::vector<Region>& objects() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
