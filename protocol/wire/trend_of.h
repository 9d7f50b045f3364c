#pragma once

#include <utility>

#include "protocol/types/image_set.h"
#include "protocol/types/imaging.h"
#include "protocol/wire/wire.h"

namespace eit::wire {

/// The fields that all image messages of one pipeline share.
inline Image make_image_header(const std::vector<double>& frequencies_hz, const Imaging& imaging, double diameter_mm) {
  const auto grid = static_cast<std::size_t>(imaging.grid);
  return {.shape = {frequencies_hz.size(), grid, grid},
          .frequencies_hz = frequencies_hz,
          .method = imaging.method,
          .diameter_mm = diameter_mm};
}

/// Copies into an image message what the reconstruction reports about its fit.
inline void set_fit_results(Image& header, const ImageSet& images) {
  header.iterations = images.iterations;
  header.residual = images.residual;
  header.medium = images.medium;
  header.misfit = images.misfit;
  header.reliable = images.reliable;
}

/// The trend message that goes with an image message.
inline Trend trend_of(const Image& image, std::vector<RegionTrend> regions, std::vector<double> uniform_level = {}) {
  return {.frame = image.frame,
          .acquired_ns = image.acquired_ns,
          .elapsed_s = image.elapsed_s,
          .frequencies_hz = image.frequencies_hz,
          .baseline = image.baseline,
          .medium = image.medium,
          .regions = std::move(regions),
          .uniform_level = std::move(uniform_level),
          .misfit = image.misfit,
          .reliable = image.reliable,
          .well = image.well};
}

/// The spheroids message that goes with an image message.
inline Spheroids make_spheroids_message(const Image& image, std::vector<Spheroid> spheroids) {
  return {.frame = image.frame,
          .acquired_ns = image.acquired_ns,
          .elapsed_s = image.elapsed_s,
          .well = image.well,
          .frequencies_hz = image.frequencies_hz,
          .baseline = image.baseline,
          .misfit = image.misfit,
          .reliable = image.reliable,
          .spheroids = std::move(spheroids)};
}

}  // namespace eit::wire
