#pragma once

#include <cstddef>
#include <highfive/highfive.hpp>
#include <vector>

#include "protocol/types/spheroid.h"

namespace eit {

/// Writes the group /spheroids of an image file, with a row for each frame set and object. Throws HighFive::Exception.
class SpheroidGroupWriter {
 public:
  SpheroidGroupWriter(HighFive::File file, std::size_t frequency_count);

  /// Buffers the objects of row `image_index` of /images.
  void append(std::size_t image_index, const std::vector<Spheroid>& objects);

  /// Writes the buffered rows. The first call creates the datasets, even with no rows.
  void flush();

  /// Adds units and dimension scales. Once, after the last flush(), and after /frequencies_hz has become a scale.
  void label_axes();

 private:
  HighFive::File file_;
  std::size_t frequency_count_;
  std::vector<std::int64_t> image_indices_;  ///< One for each of `objects_`.
  std::vector<Spheroid> objects_;
};

}  // namespace eit
