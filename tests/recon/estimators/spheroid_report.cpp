// Prints how spheroids are measured in random realistic wells, as docs/accuracy.md gives it.

#include <chrono>
#include <iostream>

#include "recon/math/median.h"
#include "recon/math/random_generator.h"
#include "tests/recon/estimators/well_rig.h"

using namespace eit;
using namespace eit::test;

namespace {

constexpr int kWellCount = 16;

/// Each well has one spheroid at 24 hours, and is measured empty then and after a medium change at 48.
void print_row(const char* label, WellRig::Setup setup) {
  std::vector<double> errors, sds;
  double worst_distance_mm = 0, min_sum = INFINITY, max_sum = 0;
  int covered_count = 0, false_count = 0;
  const auto start = std::chrono::steady_clock::now();
  Pipeline(kLiveEstimator, setup.sensor, {single_ended_table(16, 0), {1e4, 2e4, 4e4, 8e4}}, {}, get_shared_cache())
      .build_model();
  const std::chrono::duration<double> build_time = std::chrono::steady_clock::now() - start;
  for (int index = 0; index < kWellCount; ++index) {
    setup.seed = 1000 + index;
    WellRig rig(setup);
    RandomGenerator random(RandomGenerator::Use::kTest, setup.seed);
    const double diameter_mm = random.draw_uniform(0.5, 1.4);
    const std::complex<double> center =
        std::polar(0.55 * setup.sensor.diameter_mm / 2 * std::sqrt(random.draw_uniform(0, 1)),
                   random.draw_uniform(0, 2 * std::numbers::pi));
    const Tissue tissue{.low_conductivity = random.draw_uniform(0.08, 0.25),
                        .center_hz = random.draw_uniform(2e5, 6e5)};
    Scene changed = rig.get_scene(48);
    changed.depth *= 1.08;
    changed.medium *= 0.9;
    for (const Scene& empty : {rig.get_scene(24), changed})
      false_count += std::ssize(rig.image(empty).spheroids.value());

    rig.restart();
    const Scene scene = rig.get_scene(24, {rig.make_sphere(center.real(), center.imag(), diameter_mm, tissue)});
    const ImageSet image = rig.image(scene);
    for (const Spheroid& found : image.spheroids.value()) {
      const double distance_mm = measure_distance(found, center.real(), center.imag());
      if (distance_mm > 1 || found.kind != ObjectKind::kSpheroid) {
        ++false_count;
        continue;
      }
      worst_distance_mm = std::max(worst_distance_mm, distance_mm);
      errors.push_back(100 * std::abs(found.diameter_mm / diameter_mm - 1));
      sds.push_back(100 * found.diameter_sd_mm / diameter_mm);
      covered_count += errors.back() < 2 * sds.back() ? 1 : 0;
      if (diameter_mm < 0.6) continue;
      const double sum = rig.sum_contrast(image.pixels) / rig.sum_true_contrast(scene);
      min_sum = std::min(min_sum, sum);
      max_sum = std::max(max_sum, sum);
    }
  }
  std::cout << std::format(
                   "| {} | {} of {} | {} | {:.2f} | {:.1f}% / {:.1f}% | {:.1f}% / {:.1f}% | {} | {:.2f} to {:.2f} | "
                   "{:.1f} |\n",
                   label, errors.size(), kWellCount, false_count, worst_distance_mm, median(errors),
                   std::ranges::max(errors), median(sds), std::ranges::max(sds), covered_count, min_sum, max_sum,
                   build_time.count())
            << std::flush;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): a failure may end a report as it likes
  std::cout << "| Wells | Found | False | Worst position, mm | Diameter error, median / worst | SD, median / worst "
               "| Within 2 SD | Summed contrast | Model build, s |\n|---|---|---|---|---|---|---|---|---|\n";
  print_row("15 mm", {});
  print_row("10 mm", {.sensor = kSmallWell});
  print_row("15 mm, wall electrodes", {.sensor = kWallWell});
  print_row("15 mm, severe", {.well = kSevereWell, .depth = 3.5 / 3});
}
