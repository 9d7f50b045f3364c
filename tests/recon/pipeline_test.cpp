#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <numeric>

#include "protocol/util/error.h"
#include "recon/estimators/compose_image.h"
#include "recon/estimators/image_estimator.h"
#include "recon/forward/four_terminal.h"
#include "recon/preprocess/reference.h"
#include "tests/recon/devices.h"
#include "tests/recon/forward/support.h"
#include "tests/recon/rig.h"

namespace eit {
namespace {

/// The image summed over the true objects, as a share of the truth's sum.
double summed_contrast(const std::vector<float>& image, const std::vector<float>& truth) {
  double found = 0;
  for (std::size_t k = 0; k < truth.size(); ++k) found += truth[k] != 0 ? image[k] : 0;
  return found / std::reduce(truth.begin(), truth.end(), 0.0);
}

}  // namespace

TEST_CASE("live is far sharper than linear, from a cold start") {
  Rig rig({});
  for (const Device device : usable_devices()) {
    double live_error = 0, linear_error = 0;
    for (const int seed : {201, 202, 203}) {
      const Scene scene = rig.random_scene(seed, 0.7, seed == 202);
      const FrameSet frame = rig.measure(scene);
      const Scores linear = rig.score(*rig.pipeline({.method = "linear"})->image(frame), scene);
      const Scores live = rig.score(*rig.pipeline({.device = device})->image(frame), scene);
      CAPTURE(seed, device);
      CHECK(linear.cc > 0.7);
      CHECK(live.cc > 0.88);
      live_error += live.rie;
      linear_error += linear.rie;
    }
    CHECK(live_error < 0.75 * linear_error);
  }
}

TEST_CASE("any pattern, size and contrast is imaged at its true scale") {
  const int which = GENERATE(0, 1, 2, 3, 4, 5, 6);
  const Rig::Setup setup = std::vector<Rig::Setup>{{.frequencies = 1},
                                                   {.frequencies = 16},
                                                   {.drive_skip = 2},
                                                   {.sensor = {.electrodes = 32, .electrode_width_mm = 0.7}},
                                                   {.imaging = {.grid = 32}},
                                                   {.imaging = {.grid = 128}},
                                                   {.snr_db = 80}}[which];
  Rig rig(setup);
  const Scene scene{{rig.spheroid(0.3, -0.35, 0.24, setup.snr_db > 60 ? -0.05 : -0.5)}};
  const ImageSet image = *rig.pipeline()->image(rig.measure(scene));
  CAPTURE(which);
  CHECK(rig.score(image, scene).cc > 0.92);
  CHECK(std::abs(summed_contrast(image.pixels, rig.truth(scene)) - 1) < 0.2);
}

TEST_CASE("large and strong objects do not upset the nonlinear correction") {
  Rig rig({.frequencies = 1});
  const Inclusion against_the_wall{Inclusion::Shape::kBox, 0.8, 0, 0.3, 1, 0, {0.5}};
  const std::vector<Scene> scenes{{{rig.spheroid(0.3, 0, 0.6, -0.99)}},
                                  {{rig.spheroid(0, 0, 0.65, -0.9)}},
                                  {{rig.spheroid(-0.4, 0.2, 0.25, 9), rig.spheroid(0.4, -0.2, 0.3, -0.9)}},
                                  {{against_the_wall}}};
  const int which = GENERATE(0, 1, 2, 3);
  const auto pipeline = rig.pipeline();
  const FrameSet exact = rig.exact(scenes[which]);
  for (int k = 0; k < 100; ++k) {
    const ImageSet image = *pipeline->image(rig.noisy(exact));
    CAPTURE(which, k);
    REQUIRE(rig.score(image, scenes[which]).cc > 0.75);
    REQUIRE_FALSE(image.restarted);
  }
}

TEST_CASE("a large faint object keeps its core") {
  Rig rig({.frequencies = 1, .snr_db = 50});
  const Scene scene{{rig.spheroid(0.1, -0.1, 0.6, 0.05), rig.spheroid(0.1, -0.1, 0.25, 0.4)}};
  CHECK(rig.pipeline()->image(rig.measure(scene))->pixels[35 * 64 + 35] > 0.1);
}

TEST_CASE("objects over more than half of the sensor do not pass for the medium") {
  Rig rig({.frequencies = 1});
  const Scene scene{{rig.spheroid(0, 0, 0.76, -0.3)}};
  const ImageSet image = *rig.pipeline()->image(rig.measure(scene));
  CHECK(std::abs(image.medium - 1) < 0.02);
  CHECK(rig.score(image, scene).cc > 0.9);
}

TEST_CASE("electrodes that move after the baseline leave no specks at the wall") {
  Rig rig({.frequencies = 1});
  Scene scene{{rig.spheroid(0.2, 0.1, 0.25, -0.5)}};
  for (int electrode = 0; electrode < 16; ++electrode)
    scene.imperfections.electrodes.push_back({.tangential_offset_mm = 0.03 * std::sin(2.4 * electrode * electrode)});
  const std::string method = GENERATE("live", "linear", "admm-mmv");
  const ImageSet image = *rig.pipeline({.method = method})->image(rig.measure(scene));
  std::vector<float> wall;
  for (const int pixel : Grid{}.inside_pixels()) {
    if (std::hypot(Grid{}.x(pixel % 64), Grid{}.y(pixel / 64)) > 0.85) wall.push_back(image.pixels[pixel]);
  }
  CAPTURE(method);
  CHECK(peak(wall) < 0.25 * peak(image.pixels));
}

TEST_CASE("a pixel beyond any conductivity makes the images unreliable") {
  Rig rig({.frequencies = 1});
  const FrameSet empty = rig.exact({}), metal = rig.exact({{rig.spheroid(0.4, 0, 0.3, 99)}});
  const auto pipeline = rig.pipeline({.method = "linear"});
  const auto image_scaled_change = [&](float scale) {
    FrameSet frame = empty;
    for (std::size_t index = 0; index < frame.volts.size(); ++index)
      frame.volts[index] += scale * (metal.volts[index] - empty.volts[index]);
    return pipeline->image(rig.noisy(frame)).value();
  };
  CHECK(image_scaled_change(0.8F).reliable);
  const ImageSet impossible = image_scaled_change(1.5F);
  CHECK(peak(impossible.pixels) > 17);
  CHECK_FALSE(impossible.reliable);
}

TEST_CASE("an empty sensor gives an empty image, not magnified noise") {
  Rig rig({.drive_skip = GENERATE(0, 2, 7)});
  const auto pipeline = rig.pipeline({.method = GENERATE("live", "linear"), .cold_iterations = 200});
  const FrameSet empty = rig.exact({});
  for (int k = 0; k < 50; ++k) REQUIRE(peak(pipeline->image(rig.noisy(empty))->pixels) < 0.01);
}

TEST_CASE("a change of the medium is reported, and not drawn") {
  Rig rig({});
  const Scene scene{{rig.spheroid(-0.3, 0.3, 0.22, -0.5)}, GENERATE(0.8, 1.08)};
  const ImageSet image = *rig.pipeline()->image(rig.measure(scene));
  CHECK(std::abs(image.medium - scene.medium) < 0.01);
  CHECK(rig.score(image, scene).cc > 0.9);
}

TEST_CASE("a warm network shows a new object at once, and leaves no trail") {
  Rig rig({});
  const Inclusion first = rig.spheroid(0.35, 0.3, 0.22, -0.5), second = rig.spheroid(-0.3, -0.4, 0.2, -0.5);
  for (const Device device : usable_devices()) {
    const auto pipeline = rig.pipeline({.device = device});
    for (const Scene& scene : {Scene{{first}}, Scene{{first, second}}, Scene{{second}}}) {
      const FrameSet exact = rig.exact(scene);
      for (int k = 0; k < 60; ++k) {
        const ImageSet image = *pipeline->image(rig.noisy(exact));
        CAPTURE(device, scene.inclusions.size(), k);
        REQUIRE(image.iterations >= 1);
        REQUIRE(rig.score(image, scene).cc > 0.88);
      }
    }
  }
}

TEST_CASE("a frame set that differs only by noise gets one iteration, and those after a move get more") {
  Rig rig({.frequencies = 1, .snr_db = GENERATE(60.0, 80.0)});
  const auto pipeline = rig.pipeline();
  const FrameSet exact = rig.exact({{rig.spheroid(0.3, 0.3, 0.25, -0.5)}});
  pipeline->image(rig.noisy(exact));
  for (int k = 0; k < 20; ++k) CHECK(pipeline->image(rig.noisy(exact))->iterations == 1);
  const FrameSet moved = rig.exact({{rig.spheroid(0.32, 0.3, 0.25, -0.5)}});
  for (int k = 0; k < 20; ++k) CHECK(pipeline->image(rig.noisy(moved))->iterations > 1);
}

TEST_CASE("results repeat, and unusable frame sets leave the warm state alone") {
  Rig rig({});
  const FrameSet empty = rig.measure({}), exact = rig.exact(rig.random_scene(7));
  std::vector<FrameSet> frames(20);
  std::ranges::generate(frames, [&] { return rig.noisy(exact); });
  FrameSet not_a_number = exact, holed = exact, silent = exact;
  not_a_number.volts[100] = NAN;
  holed.volts.pop_back();
  std::ranges::fill(silent.volts, 0.0F);

  for (const Device device : usable_devices()) {
    const auto last_image = [&](bool disturbed) {
      Pipeline pipeline({}, rig.layout(), {.device = device, .cold_iterations = 100});
      pipeline.add_to_baseline(empty);
      pipeline.take_baseline();
      std::vector<float> pixels;
      for (const FrameSet& frame : frames) {
        for (const FrameSet* bad : {&not_a_number, &holed, &silent}) CHECK_FALSE((disturbed && pipeline.image(*bad)));
        pixels = pipeline.image(frame)->pixels;
      }
      return pixels;
    };
    CHECK(last_image(true) == last_image(false));
  }
}

TEST_CASE("a warm state that has diverged restarts, and says so") {
  Rig rig({.frequencies = 1});
  const Scene scene{{rig.spheroid(0.3, 0.3, 0.22, -0.5)}};
  const FourTerminal rows({}, rig.layout().table);
  const ForwardOperator model({}, rows.table(), {});
  const std::vector<int> all_rows = list_all_rows(model.uniform().size());
  const NoiseModel noise(DataSubspace(model, {}, all_rows), {}, Eigen::Vector2d::Ones());
  const ImageProblem problem{model, rows.table(), {}, {.device = Device::kCpu, .cold_iterations = 300}, 1};
  const auto estimator = kLiveEstimator.make(problem);
  estimator->set_noise_model(noise);
  const auto estimate = [&](const PreprocessedFrame& frame) {
    estimator->prepare(frame, ImageEstimator::Schedule::kFixed);
    while (estimator->step()) continue;
    return estimator->finish();
  };
  PreprocessedFrame good = Reference(rows.values(rig.measure({})), model.uniform(), all_rows, {})
                               .compare(rows.values(rig.measure(scene)), all_rows);
  good.noise_limit = Eigen::VectorXd::Ones(1);
  CHECK_FALSE(estimate(good).summary.restarted);

  // The pipeline would turn this away. Here it fills the weights with NaN.
  PreprocessedFrame poisoned = good;
  poisoned.change(0, 0) = NAN;
  estimate(poisoned);
  const ImageEstimate image = estimate(good);
  CHECK(image.summary.restarted);
  CHECK(rig.score(compose_image(image.change, good.medium, {}, {}), scene).cc > 0.92);
  CHECK_FALSE(estimate(good).summary.restarted);
}

TEST_CASE("a spheroid's summed contrast does not depend on its place in a well") {
  Rig rig({.sensor = test::kWell, .frequencies = 1, .snr_db = 80});
  std::vector<double> sums;
  const auto pipeline = rig.pipeline();
  for (const auto& [x, y] : {std::pair{0.0, 0.0}, {-0.2, 0.4}, {0.7, 0.0}, {-0.14, -0.68}}) {
    Scene scene{{rig.spheroid(x, y, test::kWell.radii(1), -0.7)}};
    scene.inclusions[0].shape = Inclusion::Shape::kSphere;
    const ImageSet image = *pipeline->image(rig.measure(scene));
    CHECK(rig.score(image, scene).cc > 0.85);
    sums.push_back(-std::reduce(image.pixels.begin(), image.pixels.end(), 0.0));
  }
  CHECK(std::ranges::max(sums) < 1.15 * std::ranges::min(sums));
}

TEST_CASE("with a time budget, one iteration always runs, and more until the fit settles") {
  Rig rig({});
  const Scene scene = rig.random_scene(9);
  const FrameSet exact = rig.exact(scene);
  const auto pipeline = rig.pipeline();
  CHECK(pipeline->image(rig.noisy(exact), [] { return false; })->iterations == 1);
  const ImageSet settled = *pipeline->image(rig.noisy(exact), [] { return true; });
  CHECK(settled.iterations > 500);
  CHECK(rig.score(settled, scene).cc > 0.88);
}

TEST_CASE("with a deadline, a new object does not overshoot") {
  Rig rig({});
  const Scene scene{{rig.spheroid(0.3, -0.3, 0.2, -0.5)}};
  const FrameSet empty = rig.exact({}), exact = rig.exact(scene);
  const std::vector<float> truth = rig.truth(scene);
  const auto pipeline = rig.pipeline();
  for (int index = 0; index < 150; ++index) {
    int remaining = 15;
    const ImageSet image = *pipeline->image(rig.noisy(index < 20 ? empty : exact), [&] { return --remaining > 0; });
    CAPTURE(index);
    REQUIRE(std::reduce(image.pixels.begin(), image.pixels.end(), 0.0) / std::reduce(truth.begin(), truth.end(), 0.0) <
            1.25);
  }
}

TEST_CASE("frequency difference shows cells as positive, whatever the gain at each frequency") {
  Rig rig({.imaging = {.mode = Mode::kFrequencyDifference, .reference_hz = 1e4}});
  const auto with_gains = [&](const Scene& scene) {
    FrameSet frame = rig.measure(scene);
    const std::size_t rows = rig.layout().table.size();
    for (std::size_t k = 0; k < frame.volts.size(); ++k) {
      const std::size_t frequency = k / rows;
      frame.volts[k] *= 1 + 0.04F * static_cast<float>(frequency);
    }
    return frame;
  };
  const ImageSet empty = *rig.pipeline()->image(with_gains({}));
  CHECK(empty.pixels.size() == 3 * 64 * 64);
  CHECK(peak(empty.pixels) < 0.02);

  const Scene scene{{rig.spheroid(0.3, 0.3, 0.24, -0.6)}};
  const std::vector<float> absolute = rig.truth(scene);
  constexpr std::size_t kPixels = 64 * 64;
  std::vector<float> truth(3 * kPixels);
  for (std::size_t k = 0; k < truth.size(); ++k)
    truth[k] = (1 + absolute[kPixels + k]) / (1 + absolute[k % kPixels]) - 1;
  const ImageSet image = *rig.pipeline()->image(with_gains(scene));
  CHECK(score(image.pixels, truth, std::vector<std::uint8_t>(kPixels, 1)).cc > 0.9);
  CHECK(std::abs(summed_contrast(image.pixels, truth) - 1) < 0.3);
}

TEST_CASE("paper fits resistive and conductive objects with the right sign") {
  const double contrast = GENERATE(-0.5, 0.5);
  Rig rig({.frequencies = 1, .imaging = {.method = "paper", .grid = 32, .cold_iterations = 150}});
  const Scene scene{{rig.spheroid(0.3, 0.3, 0.3, contrast)}};
  const ImageSet image = *rig.pipeline()->image(rig.measure(scene));
  CHECK(image.iterations == 150);
  CHECK(rig.score(image, scene).cc > 0.6);
}

TEST_CASE("settings that cannot serve are refused") {
  const Layout layout{single_ended_table(16, 0), {1e4, 2e4}};
  CHECK_THROWS_AS(Pipeline({}, layout, {.method = "fast"}), InputError);
  CHECK_THROWS_AS(Pipeline({}, layout, {.mode = Mode::kFrequencyDifference, .reference_hz = 3e4}), InputError);
  CHECK_THROWS_AS(Pipeline({}, layout, {}).take_baseline(), InputError);
  if (!cuda_usable()) CHECK_THROWS_AS(Pipeline({}, layout, {.device = Device::kCuda}), InputError);
}

}  // namespace eit
