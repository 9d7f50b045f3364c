// Prints the tracker's speed.

#include <chrono>
#include <iostream>

#include "recon/analysis/tracker.h"
#include "tests/recon/rig.h"

using namespace eit;

namespace {

void print_speed() {
  constexpr int kRuns = 2000;
  Rig rig({});
  const std::vector<float> pixels = rig.pipeline()->image(rig.measure(rig.random_scene(1)))->pixels;
  for (const std::size_t regions : {std::size_t{0}, std::size_t{1}, kMaxRegions}) {
    TrendTracker tracker(15, {}, std::vector(regions, Region{"region", 2, 2, 2.5}));
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < kRuns; ++k) tracker.measure(pixels);
    const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
    std::cout << std::format("{} regions and {} objects: {:.3f} ms\n", regions, tracker.objects().size(),
                             spent.count() / kRuns);
  }
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): a failure may end a report as it likes
  print_speed();
}
