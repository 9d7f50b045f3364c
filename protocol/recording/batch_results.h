#pragma once

#include <utility>
#include <vector>

#include "protocol/recording/contents.h"
#include "protocol/wire/trend_of.h"

namespace eit {

/// Completes `header` for a recorded frame set that was imaged again, and adds its trend and any spheroids to `batch`.
inline void add_results(Batch& batch, wire::Image& header, const Moment& moment, const ImageSet& images,
                        std::vector<RegionTrend> regions) {
  header.frame = moment.frame;
  header.acquired_ns = moment.time_ns;
  header.elapsed_s = moment.elapsed_s;
  wire::set_fit_results(header, images);
  wire::set_health(header, images.health);
  batch.trends.push_back(wire::trend_of(header, std::move(regions), images.uniform_level));
  if (images.spheroids) batch.spheroids.push_back(wire::make_spheroids_message(header, *images.spheroids));
}

}  // namespace eit
