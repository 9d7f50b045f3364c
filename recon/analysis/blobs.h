#pragma once

#include <span>
#include <vector>

#include "protocol/types/image_set.h"
#include "recon/analysis/cover.h"

namespace eit {

/// The connected pixels around a peak that reach at least half of it, each going by its strongest frequency.
struct Blob {
  float peak = 0;            ///< With its sign.
  std::vector<int> pixels;   ///< The peak's is first.
  bool is_measured = false;  ///< The spheroid fit found an object here, so it is not noise, however small or faint.
  bool is_resolved = true;   ///< Its area is the object's, rather than that of the blur or of a few pixels.
};

/// What an image set shows, without specks, shoulders, or the ripple around something stronger.
struct Blobs {
  std::vector<Blob> list;  ///< The strongest first.
  /// [frequency, pixel]: the pixel's magnitude where it reaches half of its blob's peak at that frequency; else 0.
  std::vector<float> filled;
  /// By pixel: the magnitude at its strongest frequency; positive in a resolved blob, negative in another, else 0.
  std::vector<float> resolved_weight;
};

/// `pixels` is [frequency, row, column], finite, and 0 outside the sensor. Each of `measured`, the objects of the
/// spheroid fit, is in a blob unless the image is 0 there; one without a diameter has a radius of 0.
Blobs find_blobs(std::span<const float> pixels, Grid grid, std::span<const Circle> measured);

}  // namespace eit
