#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <set>

#include "tests/recon/estimators/well_rig.h"

namespace eit::test {
namespace {

using Catch::Approx;

Spheroid get_only_object(const ImageSet& image) {
  REQUIRE(image.spheroids.value().size() == 1);
  return image.spheroids->front();
}

}  // namespace

TEST_CASE("a spheroid in a realistic well is found, measured within its error bar, and drawn at its summed contrast") {
  const Sensor sensor = GENERATE(kWell, kSmallWell, kWallWell);
  WellRig rig({.sensor = sensor, .seed = 11});
  const double scale = sensor.diameter_mm / 15;
  for (const auto& [x_mm, y_mm, diameter_mm] : {std::array{-2.5 * scale, 2 * scale, 0.6}, {0.8, -0.9, 1.1}}) {
    rig.restart();
    const Scene scene = rig.get_scene(24, {rig.make_sphere(x_mm, y_mm, diameter_mm)});
    const ImageSet image = rig.image(scene);
    const Spheroid found = get_only_object(image);
    CAPTURE(sensor.diameter_mm, sensor.floor_electrodes(), diameter_mm);
    CHECK(found.kind == ObjectKind::kSpheroid);
    CHECK(measure_distance(found, x_mm, y_mm) < 0.3);
    CHECK(found.diameter_mm == Approx(diameter_mm).epsilon(0.12));
    CHECK(std::abs(found.diameter_mm - diameter_mm) < 2 * found.diameter_sd_mm);
    CHECK(2 * found.diameter_sd_mm < 0.15 * diameter_mm);
    CHECK(rig.sum_contrast(image.pixels) / rig.sum_true_contrast(scene) == Approx(1).margin(0.3));
    CHECK(image.reliable);
    CHECK(image.iterations >= 1);
  }
}

TEST_CASE("an empty well stays empty through drift and a medium change") {
  const bool is_severe = GENERATE(false, true), has_deadline = is_severe;
  WellRig rig(
      {.seed = 12, .well = is_severe ? kSevereWell : RealisticWell::Options{}, .depth = is_severe ? 3.5 / 3 : 1});
  Scene changed = rig.get_scene(48);
  changed.depth *= 1.08;
  changed.medium *= 0.9;
  for (const Scene& scene : {rig.get_scene(24), changed}) {
    const FrameSet exact = rig.simulate(scene);
    for (int index = 0; index < 25; ++index) {
      const ImageSet image = rig.image(exact, has_deadline);
      CAPTURE(is_severe, scene.depth, index);
      REQUIRE(image.spheroids.value().empty());
      REQUIRE(rig.sum_contrast(image.pixels, true) < 0.025);
      REQUIRE(image.medium == Approx(scene.medium).margin(0.025));
      REQUIRE(image.reliable);
      REQUIRE(image.gain_step == 0);
    }
  }
}

TEST_CASE("a spheroid is measured in a well beyond the usual ranges") {
  WellRig rig({.seed = 13, .well = kSevereWell, .depth = 3.5 / 3});
  CHECK(get_only_object(rig.image(rig.get_scene(24, {rig.make_sphere(2, 1.5, 0.8)}))).diameter_mm ==
        Approx(0.8).epsilon(0.15));
}

TEST_CASE("a small spheroid at the centre is separated from a change of depth") {
  WellRig rig({.seed = 22});
  for (const double depth_factor : {0.97, 1.12}) {
    rig.restart();
    Scene scene = rig.get_scene(24, {rig.make_sphere(0.1, 0.1, 0.6)});
    scene.depth *= depth_factor;
    const ImageSet image = rig.image(scene);
    const Spheroid found = get_only_object(image);
    CAPTURE(depth_factor);
    CHECK(found.diameter_mm == Approx(0.6).epsilon(0.12));
    CHECK(2 * found.diameter_sd_mm < 0.15 * 0.6);
    CHECK(rig.sum_contrast(image.pixels) / rig.sum_true_contrast(scene) == Approx(1).margin(0.3));
  }
}

TEST_CASE("against a deadline an unchanged well is refitted twice a second, and a changed one at once") {
  WellRig rig({.seed = 14});
  std::int64_t time_ns = 0;
  const auto measure_diameter = [&](FrameSet exact) {
    exact.acquired_ns = time_ns += 100'000'000;
    return get_only_object(rig.image(exact, true)).diameter_mm;
  };
  const FrameSet before = rig.simulate(rig.get_scene(1, {rig.make_sphere(-1.8, -2.1, 0.7)}));
  std::vector<double> diameters(32);
  for (double& diameter : diameters) diameter = measure_diameter(before);
  const std::set<double> last_two_seconds(diameters.end() - 20, diameters.end());
  CHECK(last_two_seconds.size() >= 4);
  CHECK(last_two_seconds.size() <= 6);
  for (const double diameter_mm : {0.9, 0.8}) {
    CHECK(measure_diameter(rig.simulate(rig.get_scene(1, {rig.make_sphere(-1.8, -2.1, diameter_mm)}))) ==
          Approx(diameter_mm).epsilon(0.06));
  }
}

TEST_CASE("a culture keeps its id as it grows and dies, and a medium change does not step it") {
  const bool has_deadline = GENERATE(false, true);
  WellRig rig({.seed = 14});
  const auto measure = [&](double hours, double diameter_mm, double viability, bool is_changed) {
    const Tissue tissue{.viability = viability};
    Scene scene = rig.get_scene(hours, {rig.make_sphere(-1.8, -2.1, diameter_mm, tissue)});
    scene.depth *= is_changed ? 1.08 : 1;
    scene.medium *= is_changed ? 0.9 : 1;
    const Spheroid found = get_only_object(rig.image(rig.simulate(scene), has_deadline));
    CAPTURE(hours, has_deadline);
    CHECK(found.id == 1);
    CHECK(found.diameter_mm == Approx(diameter_mm * std::cbrt(tissue.compute_living_fraction())).epsilon(0.1));
    return found.diameter_mm;
  };
  measure(1, 0.7, 1, false);
  measure(36, 0.9, 1, false);
  const double before = measure(47.9, 0.92, 0.5, false);
  CHECK(measure(48, 0.92, 0.5, true) == Approx(before).epsilon(0.04));
  measure(72, 0.93, 0.05, true);
}

TEST_CASE("a spheroid that fades into the noise is still reported, and one that is taken out is not") {
  WellRig rig({.seed = 15});
  const auto make_scene = [&](double conductivity) {
    return rig.get_scene(10, {rig.make_sphere(2, 2, 0.8, {.dead_conductivity = conductivity, .viability = 0})});
  };
  const FrameSet living = rig.simulate(rig.get_scene(10, {rig.make_sphere(2, 2, 0.8)})),
                 empty = rig.simulate(rig.get_scene(10));
  rig.image(living);
  for (const double conductivity : {0.7, 0.93, 0.98})
    CHECK(get_only_object(rig.image(make_scene(conductivity))).id == 1);
  const Spheroid faded = get_only_object(rig.image(empty));
  CHECK(faded.kind == ObjectKind::kSpheroid);
  CHECK(faded.volume_mm3 < 3 * faded.volume_sd_mm3);

  CHECK(get_only_object(rig.image(living)).id == 1);
  CHECK(rig.image(empty).spheroids.value().empty());
}

TEST_CASE("a step in the channels' gains and a drift at one frequency do not move a volume") {
  WellRig rig({.seed = 16});
  FrameSet exact = rig.simulate(rig.get_scene(24, {rig.make_sphere(1, -2, 1)}));
  const double volume_mm3 = get_only_object(rig.image(exact)).volume_mm3;
  std::mt19937 random(1);
  std::array<float, 16> gains{};
  for (float& gain : gains) gain = std::normal_distribution(1.0F, 0.003F)(random);
  for (std::size_t index = 0; index < exact.volts.size(); ++index) exact.volts[index] *= gains[index % 16];
  const ImageSet stepped = rig.image(exact);
  CHECK(get_only_object(stepped).volume_mm3 == Approx(volume_mm3).epsilon(0.1));
  CHECK(stepped.gain_step > 0.003);
  CHECK(stepped.reliable);

  for (std::size_t index = 0; index < 256; ++index) exact.volts[index] *= 1.01F;
  const ImageSet drifted = rig.image(exact);
  CHECK(get_only_object(drifted).volume_mm3 == Approx(volume_mm3).epsilon(0.1));
  CHECK(drifted.gain_step == 0);
  CHECK(drifted.uniform_level[0] - stepped.uniform_level[0] == Approx(-0.01).margin(0.004));
  CHECK(rig.sum_contrast(drifted.pixels) == Approx(rig.sum_contrast(stepped.pixels)).epsilon(0.1));
}

TEST_CASE("a slice of tissue and a bubble get no diameter, and are drawn") {
  WellRig rig({.seed = 17});
  Inclusion slice = rig.make_sphere(1, 2, 3), wide = rig.make_sphere(0, 1, 6), bubble = rig.make_sphere(2, 2, 1.2);
  slice.shape = wide.shape = Inclusion::Shape::kBox;
  slice.half_height /= 2;
  wide.half_height /= 1.5;
  slice.top = wide.top = 0.2;
  bubble.set_admittivity(std::vector<std::complex<double>>(4, 0.001));
  for (const auto& [object, kind] :
       {std::pair{slice, ObjectKind::kIrregular}, {wide, ObjectKind::kIrregular}, {bubble, ObjectKind::kBubble}}) {
    rig.restart();
    const Scene scene = rig.get_scene(24, {object});
    const ImageSet image = rig.image(scene);
    const Spheroid found = get_only_object(image);
    CAPTURE(object.half_width);
    CHECK(found.kind == kind);
    CHECK(std::isnan(found.diameter_mm));
    // The position of a wide object is only a point on it.
    CHECK(measure_distance(found, 7.5 * object.x, 7.5 * object.y) <
          (object.half_width < wide.half_width ? 0.3 : 7.5 * std::hypot(object.half_width, object.half_height)));
    CHECK(rig.sum_contrast(image.pixels) / rig.sum_true_contrast(scene) > 0.5);
  }
}

TEST_CASE("several spheroids are told apart, also 2 mm from each other") {
  WellRig rig({.seed = 18});
  const std::vector<std::array<double, 3>> spheres{{1, 2, 0.9}, {3, 2, 0.8}, {-3, -1, 0.7}, {0.5, -3.3, 1}};
  Scene scene = rig.get_scene(24);
  for (const auto& [x_mm, y_mm, diameter_mm] : spheres)
    scene.inclusions.push_back(rig.make_sphere(x_mm, y_mm, diameter_mm));
  const std::vector<Spheroid> found = rig.image(scene).spheroids.value();
  REQUIRE(found.size() == spheres.size());
  for (const auto& sphere : spheres) {
    const Spheroid nearest =
        std::ranges::min(found, {}, [&](const Spheroid& one) { return measure_distance(one, sphere[0], sphere[1]); });
    CHECK(nearest.diameter_mm == Approx(sphere[2]).epsilon(0.12));
  }
}

TEST_CASE("at 60 dB, averaging finds a 0.5 mm spheroid, and a new one does not overshoot") {
  WellRig rig({.seed = 19, .snr_db = 60});
  const FrameSet small = rig.simulate(rig.get_scene(2, {rig.make_sphere(-3, 1, 0.5)}));
  for (int index = 0; index < 40; ++index) rig.image(small, true);
  CHECK(get_only_object(rig.image(small, true)).diameter_mm == Approx(0.5).epsilon(0.15));

  rig.restart();
  const Scene scene = rig.get_scene(2, {rig.make_sphere(1, 2, 1)});
  const FrameSet exact = rig.simulate(scene);
  const double expected = rig.sum_true_contrast(scene);
  for (int index = 0; index < 40; ++index)
    REQUIRE(rig.sum_contrast(rig.image(exact, true).pixels) / expected == Approx(1).margin(0.25));
}

TEST_CASE("data that nothing explains are unreliable, and leave no trace") {
  WellRig rig({.seed = 20});
  const FrameSet exact = rig.simulate(rig.get_scene(24, {rig.make_sphere(1, -2, 1)}));
  const Spheroid before = get_only_object(rig.image(exact));
  const ImageSet spoiled = rig.image(rig.add_noise(exact, 35));
  CHECK_FALSE(spoiled.reliable);
  CHECK(spoiled.misfit > 3);
  const ImageSet after = rig.image(exact);
  CHECK(after.reliable);
  CHECK(get_only_object(after).id == before.id);
  CHECK(get_only_object(after).diameter_mm == Approx(before.diameter_mm).epsilon(0.02));
}

TEST_CASE("a warm state carries the spheroids' ids") {
  WellRig rig({.seed = 21});
  const Inclusion first = rig.make_sphere(-3, 1, 0.7), second = rig.make_sphere(2, -2, 1.1);
  rig.image(rig.get_scene(5, {first}));
  const FrameSet both = rig.add_noise(rig.simulate(rig.get_scene(6, {first, second})));
  const auto restored = rig.make_pipeline();
  restored->set_baseline(rig.get_pipeline().baseline());
  restored->resume(rig.get_pipeline().warm_state());
  const std::vector<Spheroid> found = restored->image(both)->spheroids.value();
  REQUIRE(found.size() == 2);
  CHECK(found[0].id == 1);
  CHECK(measure_distance(found[0], -3, 1) < 0.3);
}

TEST_CASE("building a model reports its progress, and stops on request") {
  Pipeline pipeline(kLiveEstimator, kWell, {single_ended_table(16, 0), {1e4}}, {});
  std::stop_source stop;
  double progress = 0;
  CHECK_FALSE(
      pipeline.build_model([&](double fraction) { progress = fraction, stop.request_stop(); }, stop.get_token()));
  CHECK(progress > 0);
  CHECK(progress < 0.2);
}

}  // namespace eit::test
