#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "recon/analysis/tracker.h"
#include "tests/recon/forward/support.h"
#include "tests/recon/rig.h"

namespace eit {
namespace {

using Catch::Approx;

/// The mean pixel of a circle in a 15 mm sensor, by frequency.
std::vector<double> mean_in(const std::vector<float>& pixels, double x_mm, double y_mm, double radius_mm) {
  return TrendTracker(15, {}, {{"region", x_mm, y_mm, radius_mm}}).measure(pixels)[0].value;
}

Inclusion layer(std::vector<double> conductivity, double top = 1) {
  return {.half_width = 2, .half_height = 2, .conductivity = std::move(conductivity), .top = top};
}

}  // namespace

TEST_CASE("a trend follows growth and death while the medium drifts") {
  Rig rig({.frequencies = 2});
  const auto pipeline = rig.pipeline();
  const double most = mean_in(rig.truth({{rig.spheroid(0.3, -0.2, 0.24, -0.6)}}), 2.25, -1.5, 2.5)[0];
  for (int k = 0; k <= 12; ++k) {
    const Scene scene{{rig.spheroid(0.3, -0.2, 0.12 + 0.02 * std::min(k, 6), -0.1 * std::min(6, 12 - k))},
                      1 + k / 150.0};
    const ImageSet image = *pipeline->image(rig.measure(scene));
    CAPTURE(k);
    CHECK(image.medium == Approx(scene.medium).margin(0.005));
    CHECK(mean_in(image.pixels, 2.25, -1.5, 2.5)[0] ==
          Approx(mean_in(rig.truth(scene), 2.25, -1.5, 2.5)[0]).margin(-0.12 * most));
    CHECK(std::abs(mean_in(image.pixels, -4, 3, 2)[0]) < 0.003);
  }
}

TEST_CASE("a drift in a disc is not drawn, though the contact impedance does not follow it") {
  Rig rig({.frequencies = 2, .snr_db = 80, .contact = GENERATE(0.1, 1.0)});
  const auto pipeline = rig.pipeline({.cold_iterations = 300});
  CHECK(peak(pipeline->image(rig.measure({.medium = 0.92}))->pixels) < 0.01);
}

TEST_CASE("a uniform level at one frequency is reported, and by default not drawn") {
  Rig rig({.frequencies = 3});
  const auto pipeline = rig.pipeline({.method = GENERATE("live", "linear"), .cold_iterations = 300});
  const ImageSet image = *pipeline->image(rig.measure({{layer({0.99, 1, 1})}, 1.05}));
  CHECK(peak(image.pixels) < 0.005);
  CHECK(image.uniform_level[0] == Approx(-0.01).margin(0.001));
  CHECK(image.uniform_level[2] == Approx(0).margin(0.001));
  CHECK(image.medium == Approx(1.05).margin(0.005));
}

TEST_CASE("in a monolayer culture, a layer shows by how it differs between frequencies") {
  Rig rig({.frequencies = 3});
  const auto pipeline = rig.pipeline({.method = GENERATE("live", "linear"), .cold_iterations = 300, .monolayer = true});
  const ImageSet image = *pipeline->image(rig.measure({{layer({0.8, 1, 0.9})}, 1.05}));
  const std::vector<double> means = mean_in(image.pixels, 0, 0, 7.5);
  CHECK(means[0] == Approx(-0.2).margin(0.005));
  CHECK(means[1] == Approx(0).margin(0.005));
  CHECK(means[2] == Approx(-0.1).margin(0.005));
  CHECK(image.medium == Approx(1.05).margin(0.005));
}

TEST_CASE("a well's medium and depth are not drawn, and do not move a spheroid's trend") {
  const bool floor = GENERATE(true, false);
  Rig rig({.sensor = floor ? test::kWell : test::kWallWell, .frequencies = 1, .snr_db = 80});
  const auto pipeline = rig.pipeline();
  const std::vector<Scene> changes{{.medium = 0.75, .depth = 1.2, .contact = 1.3}, {.medium = 1.25, .depth = 0.8}};
  for (const Scene& scene : changes) {
    const ImageSet image = *pipeline->image(rig.measure(scene));
    CHECK(peak(image.pixels) < 0.01);
    CHECK(image.medium == Approx(scene.medium).margin(0.02));
  }

  const double x = floor ? -0.2 : 0.1, y = floor ? 0.55 : -0.2, radius = floor ? 0.11 : 0.13;
  const Inclusion ball{Inclusion::Shape::kSphere, x, y, radius, radius, 0, {0.25}};
  const auto trend = [&](const std::vector<float>& pixels) { return mean_in(pixels, 7.5 * x, 7.5 * y, 2.5)[0]; };
  const double truth = trend(rig.truth({{ball}}));
  const double first = trend(pipeline->image(rig.measure({{ball}}))->pixels);
  CHECK(first == Approx(truth).epsilon(0.12));
  for (Scene scene : changes) {
    scene.inclusions = {ball};
    scene.inclusions[0].conductivity[0] /= scene.medium;  // Its own stays as it is.
    const double expected = first * trend(rig.truth(scene)) / truth;
    const FrameSet exact = rig.exact(scene);
    for (int k = 0; k < 10; ++k) {
      CAPTURE(floor, scene.depth, k);
      CHECK(trend(pipeline->image(rig.noisy(exact))->pixels) == Approx(expected).epsilon(0.08));
    }
  }
}

TEST_CASE("an untreated spheroid's trend stays within a tenth across two medium changes") {
  Rig rig({.sensor = test::kWell, .frequencies = 1, .snr_db = 80});
  const auto pipeline = rig.pipeline();
  const auto trend = [&](double medium, double depth) {
    const Inclusion ball{Inclusion::Shape::kSphere, 0.35, -0.15, 0.12, 0.12, 0, {0.3}};
    return mean_in(pipeline->image(rig.measure({{ball}, medium, depth}))->pixels, 2.625, -1.125, 2.5)[0];
  };
  const double first = trend(1, 1);
  for (const double depth : {1.15, 0.85}) {
    for (const double medium : {0.75, 1.0}) {
      CAPTURE(depth, medium);
      CHECK(trend(medium, depth) == Approx(first).epsilon(0.1));
    }
  }
}

TEST_CASE("a thin layer on a well's floor is neither medium nor depth") {
  Rig rig({.sensor = test::kWallWell, .frequencies = 2, .snr_db = 80, .imaging = {.monolayer = true}});
  const Scene scene{.inclusions = {layer({0.4, 1}, 0.25)}, .medium = 0.9, .depth = 1.1};
  const ImageSet image = *rig.pipeline()->image(rig.measure(scene));
  CHECK(mean_in(image.pixels, 0, 0, 7.5)[0] == Approx(-0.15).epsilon(0.15));
  CHECK(peak(image.pixels) < 0.19);
  CHECK(image.medium == Approx(0.9).margin(0.01));
}

TEST_CASE("depth is followed under skip drive, with an electrode out") {
  Rig rig({.sensor = test::kWallWell, .frequencies = 1, .drive_skip = 2, .snr_db = 80});
  const auto pipeline = rig.pipeline();
  Baseline baseline = pipeline->baseline();
  baseline.faults[4] = Fault::kLifted;
  pipeline->set_baseline(baseline);
  Scene scene{.medium = 0.9, .depth = 0.8};
  CHECK(peak(pipeline->image(rig.measure(scene))->pixels) < 0.01);
  scene.inclusions = {{Inclusion::Shape::kSphere, -0.3, 0.3, 0.13, 0.13, 0, {0.25}}};
  const ImageSet image = *pipeline->image(rig.measure(scene));
  CHECK(image.medium == Approx(0.9).margin(0.01));
  CHECK(mean_in(image.pixels, 0, 0, 7.5)[0] == Approx(mean_in(rig.truth(scene), 0, 0, 7.5)[0]).epsilon(0.15));
}

TEST_CASE("frequency difference finds a spheroid in a well of another depth") {
  const Imaging imaging{.mode = Mode::kFrequencyDifference, .reference_hz = 1e4};
  Rig rig({.sensor = test::kWallWell, .frequencies = 2, .snr_db = 80, .imaging = imaging});
  const Scene scene{.inclusions = {{Inclusion::Shape::kSphere, -0.3, 0.3, 0.13, 0.13, 0, {0.25, 0.6}}}, .depth = 1.1};
  const RegionTrend well = TrendTracker(15, {}, {}).measure(rig.pipeline()->image(rig.measure(scene))->pixels)[0];
  CHECK(well.value[0] > 0);
  CHECK(std::hypot(well.x_mm[0] + 2.25, well.y_mm[0] - 2.25) < 0.4);
}

TEST_CASE("a warm state carries a well's depth") {
  Rig rig({.sensor = test::kWallWell, .frequencies = 1, .snr_db = 80, .imaging = {.cold_iterations = 200}});
  const FrameSet exact = rig.exact({.inclusions = {rig.spheroid(0.3, 0.3, 0.2, -0.5)}, .depth = 1.15});
  const auto original = rig.pipeline(), restored = rig.pipeline();
  original->image(rig.noisy(exact));
  restored->set_baseline(original->baseline());
  restored->resume(original->warm_state());
  const FrameSet next = rig.noisy(exact);
  const ImageSet expected = *original->image(next), image = *restored->image(next);
  CHECK(image.iterations == expected.iterations);
  CHECK(image.medium == Approx(expected.medium).margin(1e-5));
  CHECK(mean_in(image.pixels, 2, 2, 2)[0] == Approx(mean_in(expected.pixels, 2, 2, 2)[0]).epsilon(1e-3));
}

}  // namespace eit
