// Writes fabricated image sets as `eitlab reconstruct` would, and prints their fit summary.
// Usage: make_image_file OUT.h5 FRAME_COUNT
// Row 1 is skipped, rows 4 and 5 are unreliable, and row 6 has a gain step. Row i has i % 4 objects, one of each kind.

#include <cmath>
#include <iostream>

#include "tools/eitlab/fit_summary.h"
#include "tools/eitlab/image_file.h"

using namespace eit;

namespace {

constexpr int kGridSize = 32;

ImageSet make_image_set(int index) {
  const bool reliable = index != 4 && index != 5;
  ImageSet images{.pixels = std::vector<float>(2 * kGridSize * kGridSize),
                  .misfit = reliable ? 1.25 : 10.0 * index,
                  .reliable = reliable,
                  .uniform_level = {0.5 * index, -1},
                  .gain_step = index == 6 ? 0.003 : 0,
                  .spheroids = std::vector<Spheroid>()};
  for (int k = 0; k < index % 4; ++k) {
    const double scale = k == 0 ? 1 : NAN;
    images.spheroids->push_back({.id = k + 1,
                                 .kind = static_cast<ObjectKind>(k),
                                 .x_mm = 1.0 * k,
                                 .y_mm = -2,
                                 .diameter_mm = 0.8 * scale,
                                 .diameter_sd_mm = 0.04 * scale,
                                 .volume_mm3 = 0.25 * scale,
                                 .volume_sd_mm3 = 0.05 * scale,
                                 .moment_mm3 = {{1.0 * index, 1.0 * k}, {-0.5, 0.25}}});
  }
  return images;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int frame_count = std::stoi(arguments.at(1));
  StagedFile file(arguments.at(0), {});
  ImageWriter writer(file, frame_count, {1e4, 5e4}, Imaging{.grid = kGridSize}, Sensor{});
  writer.enable_spheroids();
  FitSummary summary;
  for (int index = 0; index < frame_count; ++index) {
    const std::optional<ImageSet> images = index == 1 ? std::nullopt : std::optional(make_image_set(index));
    writer.append(images, {});
    if (images) summary.add(index + 1, *images);
  }
  writer.close({});
  file.commit();
  std::cout << summary.format_text();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
