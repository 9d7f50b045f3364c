#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <set>

#include "recon/analysis/scores.h"
#include "recon/forward/four_terminal.h"
#include "recon/nn/mba_net.h"
#include "recon/pipeline.h"
#include "tests/recon/devices.h"
#include "tools/study/runs/plan.h"

namespace eit {
namespace {

constexpr int kGrid = 32;

/// Two frequencies and one disc, small enough for a network to fit in a second.
Case small_case() {
  return {.frequencies_hz = {1e4, 2e4},
          .imaging = {.grid = kGrid},
          .scene = {{{.x = 0.4, .y = 0.2, .half_width = 0.4, .half_height = 0.4, .conductivity = {0.2, 0.3}}}}};
}

ImageSet image(const Case& subject, const SimulatedCase& simulated, Imaging imaging) {
  imaging.grid = kGrid;
  std::mt19937 random(1);
  Pipeline pipeline(subject.sensor, subject.layout(), imaging);
  pipeline.set_baseline(simulated.baseline(60, random));
  return pipeline.image(simulated.frame(60, random)).value();
}

double correlation(const ImageSet& images, const SimulatedCase& simulated) {
  std::vector<std::uint8_t> mask(kGrid * kGrid);
  for (const int pixel : Grid{kGrid}.inside_pixels()) mask[pixel] = 1;
  return score(images.pixels, simulated.truth(), mask).cc;
}

}  // namespace

TEST_CASE("the published options give the published network, and one branch a quarter of it") {
  const auto count = [](const NetworkOptions& options) {
    return MbaNet(paper_design(4, 64, options)).graph.parameter_count();
  };
  CHECK(count({}) == 57'938'856);
  CHECK(count({.branch_attention = false}) == count({}) - 4 * 4 - 4);
  CHECK(std::abs(count({.one_branch = true}) / (count({}) / 4.0) - 1) < 1e-3);
}

TEST_CASE("paper, each of its ablations and deep-eit find a disc, each in its own way") {
  const Case subject = small_case();
  const SimulatedCase simulated(subject);
  for (const Device device : usable_devices()) {
    std::set<std::vector<float>> seen;
    for (NetworkOptions network : std::vector<NetworkOptions>{
             {}, {.branch_attention = false}, {.one_branch = true}, {.batch_norm = true}, {.squared_loss = true}}) {
      CAPTURE(device, seen.size());
      network.width = 8;
      network.learning_rate = 0.001;
      const ImageSet images =
          image(subject, simulated, {.method = "paper", .device = device, .cold_iterations = 25, .network = network});
      CHECK(correlation(images, simulated) > 0.6);
      CHECK(seen.insert(images.pixels).second);
      REQUIRE(images.attention.size() == (network.branch_attention ? 4 : 0));
      REQUIRE(images.scales.size() == (network.branch_attention ? 2 : 0));
      if (network.branch_attention) CHECK(std::abs(images.attention[0] + images.attention[1] - 1) < 1e-5);
    }
    const Imaging deep{.method = "deep-eit", .device = device, .cold_iterations = 150, .network = {.width = 4}};
    CHECK(correlation(image(subject, simulated, deep), simulated) > 0.6);
  }
}

TEST_CASE("admm-mmv gives all frequencies the same few pixels, and an empty sensor no image") {
  Case subject = small_case();
  const SimulatedCase simulated(subject);
  const ImageSet images = image(subject, simulated, {.method = "admm-mmv"});
  CHECK(correlation(images, simulated) > 0.8);
  const std::vector<int> inside = Grid{kGrid}.inside_pixels();
  const auto changed = [&](int frequency) {
    const float* pixels = &images.pixels[frequency * kGrid * kGrid];
    const float background = pixels[kGrid * kGrid / 2 + kGrid / 4];
    std::vector<int> found = inside;
    std::erase_if(found, [&](int pixel) { return pixels[pixel] == background; });
    return found;
  };
  CHECK(changed(0) == changed(1));
  CHECK(changed(0).size() < inside.size() / 2);

  subject.scene = {};
  CHECK(peak(image(subject, SimulatedCase(subject), {.method = "admm-mmv"}).pixels) < 0.02);
}

TEST_CASE("the repeated case is one measurement four times, at the noise that the sweep asks for") {
  const Case subject = paper_cases().at(1);
  const SimulatedCase simulated(subject);
  const FourTerminal four_terminal(subject.sensor, subject.layout().table);
  std::mt19937 random(5);
  const auto change = [&](double snr_db) -> Eigen::VectorXd {
    const Eigen::ArrayXXd values = four_terminal.values(simulated.frame(snr_db, random)).real();
    CHECK((values.col(1) == values.col(4)).all());
    return values.col(1) / values.col(0) - 1;
  };
  const Eigen::VectorXd exact = change(200), noisy = change(30 + simulated.change_loss_db());
  CHECK(std::abs(20 * std::log10(exact.norm() / (noisy - exact).norm()) - 30) < 1.5);
  CHECK(std::abs(peak(simulated.truth()) - (0.8 / 0.5 - 1)) < 1e-6);
}

TEST_CASE("a run's key changes with just the options that bear on it") {
  const auto keys = [](const Study& study) {
    std::set<std::string> all;
    for (const Run& run : plan(study)) CHECK(all.insert(run.key).second);
    return all;
  };
  const std::set<std::string> before = keys({.seeds = 1});
  const auto changed = [&](const Study& study) {
    return std::ranges::count_if(keys(study), [&](const std::string& key) { return !before.contains(key); });
  };
  constexpr int kPaperRuns = 3 * 5 + 9, kDeepRuns = 3;
  CHECK(changed({.seeds = 1, .device = Device::kCuda}) == 0);
  CHECK(changed({.seeds = 2}) == std::ssize(before));
  CHECK(changed({.seeds = 1, .width = 8}) == kPaperRuns + kDeepRuns);
  CHECK(changed({.seeds = 1, .paper_iterations = 5}) == kPaperRuns);
  CHECK(changed({.seeds = 1, .deep_eit_iterations = 5}) == kDeepRuns);
  CHECK(changed({.seeds = 1, .paper_rate = 0.001}) == kPaperRuns);
  Study moved{.seeds = 1};
  moved.cases.back().scene.inclusions.front().x += 1e-4;
  CHECK(changed(moved) == 5 + 4);
}

}  // namespace eit
