#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "protocol/types/health.h"
#include "protocol/types/spheroid.h"

namespace eit {

/// A square grid over the sensor's diameter, first row at the top.
struct Grid {
  int size = 64;

  /// A pixel's centre, in sensor radii.
  [[nodiscard]] double x(int column) const { return (2.0 * column + 1) / size - 1; }
  [[nodiscard]] double y(int row) const { return -x(row); }

  [[nodiscard]] bool inside(int row, int column) const { return x(column) * x(column) + y(row) * y(row) <= 1; }

  /// row * size + column of each pixel whose centre lies in the sensor, ascending.
  [[nodiscard]] std::vector<int> inside_pixels() const {
    std::vector<int> pixels;
    for (int pixel = 0; pixel < size * size; ++pixel) {
      if (inside(pixel / size, pixel % size)) pixels.push_back(pixel);
    }
    return pixels;
  }
};

/// The images of one frame set.
struct ImageSet {
  /// [frequency, row, column]: the relative conductivity change, sigma / (medium * sigma_ref) - 1; 0 outside.
  std::vector<float> pixels;
  double medium = 1;       ///< The medium's own conductivity, relative to the baseline.
  int iterations = 0;      ///< Gradient iterations run on this frame set.
  double residual = 0;     ///< The share of the voltage change that the images leave unexplained.
  bool restarted = false;  ///< The warm state had diverged, and began afresh on this frame set.
  double misfit = 0;       ///< The reduced chi-square of the whitened residual.
  bool reliable = true;
  /// By frequency: the uniform relative change beyond `medium`, from a cell layer or from that frequency's gain.
  std::vector<double> uniform_level;
  /// The largest relative change of a channel's gain since the previous frame set, if that was a step; otherwise 0.
  double gain_step = 0;
  /// Present where spheroids are measured: in a well, in time difference.
  std::optional<std::vector<Spheroid>> spheroids;
  Health health;
  std::vector<float> attention;  ///< [frequency, frequency], after the softmax; empty if the method has none.
  std::vector<float> scales;     ///< By frequency; likewise.
};

/// The largest magnitude of any pixel.
inline float peak(const std::vector<float>& pixels) {
  float largest = 0;
  for (const float pixel : pixels) largest = std::max(largest, std::abs(pixel));
  return largest;
}

}  // namespace eit
