#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <functional>
#include <numeric>

#include "protocol/util/error.h"
#include "tests/recon/rig.h"

namespace eit {
namespace {

const Imaging kQuick{.cold_iterations = 200};

float largest_difference(const ImageSet& a, const ImageSet& b) {
  std::vector<float> differences(a.pixels.size());
  std::ranges::transform(a.pixels, b.pixels, differences.begin(), std::minus{});
  return peak(differences);
}

}  // namespace

TEST_CASE("a restored pipeline goes on like the original") {
  Rig rig({.frequencies = 2, .imaging = kQuick});
  const FrameSet exact = rig.exact({{rig.spheroid(0.3, 0.3, 0.3, -0.8)}, 1.07});
  const auto original = rig.pipeline();
  CHECK(original->warm_state().empty());
  const int frames = GENERATE(1, 10);
  for (int k = 0; k < frames; ++k) original->image(rig.noisy(exact));

  Pipeline restored({}, rig.layout(), kQuick);
  restored.set_baseline(original->baseline());
  restored.resume(original->warm_state());
  CHECK(restored.warm_state() == original->warm_state());
  for (int k = 0; k < 15; ++k) {
    const FrameSet frame = rig.noisy(exact);
    const ImageSet expected = *original->image(frame), image = *restored.image(frame);
    CAPTURE(k);
    CHECK(image.iterations == expected.iterations);
    CHECK(image.medium == Catch::Approx(expected.medium).margin(1e-5));
    CHECK(largest_difference(image, expected) < 1e-3);
  }
}

TEST_CASE("frequency difference resumes without a baseline") {
  Rig rig({.frequencies = 2, .imaging = {.mode = Mode::kFrequencyDifference, .reference_hz = 1e4}});
  const FrameSet exact = rig.exact({{rig.spheroid(0.3, 0.3, 0.24, -0.6)}});
  const auto original = rig.pipeline(), restored = rig.pipeline();
  const ImageSet first = *original->image(rig.noisy(exact));
  restored->resume(original->warm_state());
  const ImageSet image = *restored->image(rig.noisy(exact));
  CHECK(image.iterations < first.iterations / 5);
  CHECK(largest_difference(image, first) < 0.3 * peak(first.pixels));
}

TEST_CASE("a warm state that is rubbish, or from before the baseline, leaves no trace") {
  Rig rig({.frequencies = 1, .imaging = {.cold_iterations = 50}});
  const FrameSet frame = rig.measure({{rig.spheroid(0.3, 0.3, 0.22, -0.5)}});
  const auto pipeline = rig.pipeline(), other = rig.pipeline({.seed = 2, .cold_iterations = 50});
  const Baseline baseline = pipeline->baseline();
  const ImageSet fresh = *pipeline->image(frame);
  const std::vector<float> good = pipeline->warm_state();
  other->image(frame);

  std::vector<std::vector<float>> bad{good, good, good, other->warm_state(), std::vector(good.size(), 1e30F), {1}};
  bad[0][good.size() / 2] = NAN;
  bad[1].pop_back();
  bad[2][7] += 1;
  for (const std::vector<float>& state : bad) {
    pipeline->set_baseline(baseline);
    pipeline->resume(state);
    CHECK(pipeline->image(frame)->pixels == fresh.pixels);
  }

  other->set_baseline({rig.measure({{rig.spheroid(-0.4, 0, 0.2, -0.5)}, 0.8}), baseline.faults, 1});
  pipeline->set_baseline(other->baseline());
  pipeline->image(frame);
  pipeline->resume(good);
  pipeline->set_baseline(baseline);
  CHECK(pipeline->warm_state().empty());
  const ImageSet again = *pipeline->image(frame);
  CHECK(again.pixels == fresh.pixels);
  CHECK(again.medium == fresh.medium);
}

TEST_CASE("a baseline that cannot serve leaves the old one in place") {
  Rig rig({.frequencies = 1, .imaging = {.method = "linear"}});
  const auto pipeline = rig.pipeline();
  const FrameSet frame = rig.measure({{rig.spheroid(0.3, 0.3, 0.22, -0.5)}});
  const ImageSet before = *pipeline->image(frame);
  std::vector<Baseline> bad(4, pipeline->baseline());
  bad[0].mean.volts.pop_back();
  bad[1].mean.volts[5] = NAN;
  bad[2].faults.clear();
  std::ranges::fill(bad[3].mean.volts, 0.0F);
  for (const Baseline& baseline : bad) CHECK_THROWS_AS(pipeline->set_baseline(baseline), InputError);
  CHECK(pipeline->image(frame)->pixels == before.pixels);
}

TEST_CASE("live reports its attention, each frequency mostly to itself") {
  Rig rig({.frequencies = 3, .imaging = {.cold_iterations = 50}});
  const ImageSet image = *rig.pipeline()->image(rig.measure(rig.random_scene(1)));
  REQUIRE(image.attention.size() == 9);
  REQUIRE(image.scales.size() == 3);
  for (int f = 0; f < 3; ++f) {
    CHECK(std::reduce(&image.attention[3 * f], &image.attention[3 * f] + 3) == Catch::Approx(1));
    CHECK(image.attention[4 * f] > 0.9);
    CHECK(image.scales[f] == Catch::Approx(1).margin(0.3));
  }
}

}  // namespace eit
