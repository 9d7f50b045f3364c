#include "tests/recon/rig.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/recon/forward/support.h"

namespace eit {
namespace {

Layout layout_of(const Rig::Setup& setup) {
  Layout layout{single_ended_table(setup.sensor.electrodes, setup.drive_skip), {}};
  for (int f = 1; f <= setup.frequencies; ++f) layout.frequencies_hz.push_back(1e4 * f);
  return layout;
}

}  // namespace

Rig::Rig(const Setup& setup)
    : setup_(setup),
      layout_(layout_of(setup)),
      simulator_(setup.sensor, layout_, 1e-4, setup.contact),
      empty_(simulator_.measure({})) {}

std::unique_ptr<Pipeline> Rig::pipeline(const Imaging& imaging) {
  auto pipeline = std::make_unique<Pipeline>(setup_.sensor, layout_, imaging, test::get_shared_cache());
  if (!pipeline->needs_baseline()) return pipeline;
  for (int k = 0; k < imaging.baseline_frames; ++k) pipeline->add_to_baseline(noisy(empty_));
  pipeline->take_baseline();
  return pipeline;
}

FrameSet Rig::noisy(FrameSet frame) {
  simulator_.add_noise(frame, setup_.snr_db, random_);
  return frame;
}

std::vector<float> Rig::truth(const Scene& scene) const { return simulator_.truth(scene, {setup_.imaging.grid}); }

Scores Rig::score(const ImageSet& image, const Scene& scene) const {
  const Grid grid{setup_.imaging.grid};
  std::vector<std::uint8_t> mask(grid.size * grid.size);
  for (const int pixel : grid.inside_pixels()) mask[pixel] = 1;
  return eit::score(image.pixels, truth(scene), mask);
}

std::vector<double> Rig::spectrum(double first, double last) const {
  std::vector<double> conductivity(setup_.frequencies);
  for (int f = 0; f < setup_.frequencies; ++f) {
    conductivity[f] = 1 + std::lerp(first, last, f / std::max(1.0, setup_.frequencies - 1.0));
  }
  return conductivity;
}

Inclusion Rig::spheroid(double x, double y, double radius, double contrast) const {
  return {
      .x = x, .y = y, .half_width = radius, .half_height = radius, .conductivity = spectrum(contrast, contrast * 0.4)};
}

Scene Rig::random_scene(int seed, double contrast, bool mixed) const {
  std::mt19937 random(seed);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const std::size_t count = 2 + seed % 3;
  Scene scene;
  while (scene.inclusions.size() < count) {
    const double bearing = between(0, 2 * std::numbers::pi), distance = between(0.25, 0.6), size = between(0.17, 0.26);
    const double first = between(0.5, 1) * contrast * (mixed && scene.inclusions.size() % 2 == 1 ? 1 : -1);
    const auto shape = static_cast<Inclusion::Shape>(random() % 3);
    const double half_width = size * (shape == Inclusion::Shape::kBox ? 0.8 : 1);
    const Inclusion next{.shape = shape,
                         .x = distance * std::cos(bearing),
                         .y = distance * std::sin(bearing),
                         .half_width = half_width,
                         .half_height = half_width * between(0.65, 1),
                         .angle_rad = between(0, 2 * std::numbers::pi),
                         .conductivity = spectrum(first, first * between(0.3, 0.9))};
    const bool touches = std::ranges::any_of(scene.inclusions, [&](const Inclusion& other) {
      return std::hypot(other.x - next.x, other.y - next.y) < other.half_width + next.half_width + 0.15;
    });
    if (touches) scene.inclusions.clear();
    scene.inclusions.push_back(next);
  }
  return scene;
}

}  // namespace eit
