#include <Eigen/Core>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/recon/preprocess/nothing.h"
#include "tests/recon/rig.h"
#include "tools/emulator/defects/injection.h"

using namespace eit;

namespace {

constexpr std::size_t kArea = 64 * 64;

double distance(std::span<const float> image, std::span<const float> expected) {
  const Eigen::Map<const Eigen::VectorXf> a(image.data(), std::ssize(image));
  const Eigen::Map<const Eigen::VectorXf> b(expected.data(), std::ssize(expected));
  return (a - b).norm() / b.norm();
}

FrameSet broken(Rig& rig, FrameSet frame, Defect defect, int electrode) {
  static std::mt19937 random(1);
  inject(defect, electrode, rig.layout().table, frame, random);
  return rig.noisy(frame);
}

/// Stray capacitance: a little of the drive reaches each channel, and not the same for all.
FrameSet leaking(const Rig& rig, FrameSet frame, std::size_t first_frequency) {
  const MeasurementTable& table = rig.layout().table;
  for (std::size_t i = first_frequency * table.size(); i < frame.volts.size(); ++i) {
    frame.volts[i] += 0.004F * std::sin(2.4F * table[i % table.size()].plus);
  }
  return frame;
}

}  // namespace

TEST_CASE("a bad electrode is named, left out of the image, and taken back") {
  const Defect defect = GENERATE(Defect::kLifted, Defect::kFloating, Defect::kWeak, Defect::kNoisy, Defect::kClipped);
  const Mode mode = GENERATE(Mode::kTimeDifference, Mode::kFrequencyDifference);
  CAPTURE(defect, mode);
  Rig rig({.imaging = {.mode = mode, .reference_hz = 1e4, .method = "linear"}});
  const FrameSet exact = rig.exact({{rig.spheroid(0.3, -0.3, 0.25, -0.6)}});
  const auto pipeline = rig.pipeline();
  const ImageSet healthy = pipeline->image(rig.noisy(exact)).value();
  const ImageSet faulty = pipeline->image(broken(rig, exact, defect, 12)).value();
  const ImageSet mended = pipeline->image(rig.noisy(exact)).value();
  CHECK(list_faults(faulty.health.faults).starts_with("13 ("));
  CHECK(distance(faulty.pixels, healthy.pixels) < 0.3);
  CHECK(list_faults(mended.health.faults) == kNothing);
}

TEST_CASE("a warm network keeps its image while an electrode goes out and comes back") {
  Rig rig({});
  const Scene scene{{rig.spheroid(0.3, -0.3, 0.25, -0.6)}};
  const FrameSet exact = rig.exact(scene);
  const auto pipeline = rig.pipeline();
  for (int k = 0; k < 30; ++k) {
    CAPTURE(k);
    const ImageSet image =
        pipeline->image(k / 10 == 1 ? broken(rig, exact, Defect::kFloating, 6) : rig.noisy(exact)).value();
    CHECK(list_faults(image.health.faults) == (k / 10 == 1 ? "7 (lifted)" : ""));
    CHECK(rig.score(image, scene).cc > 0.9);
    CHECK_FALSE(image.restarted);
  }
}

TEST_CASE("an electrode that was bad in the whole baseline stays out until the next") {
  Rig rig({.imaging = {.method = "linear"}});
  const Scene scene{{rig.spheroid(0.3, -0.3, 0.25, -0.6)}};
  const FrameSet empty = rig.exact({});
  Pipeline pipeline({}, rig.layout(), {.method = "linear"});
  for (const int bad_frames : {10, 4}) {
    for (int k = 0; k < 10; ++k)
      pipeline.add_to_baseline(k < bad_frames ? broken(rig, empty, Defect::kFloating, 2) : rig.noisy(empty));
    pipeline.take_baseline();
    const ImageSet image = pipeline.image(rig.measure(scene)).value();
    CHECK(list_faults(image.health.faults) == (bad_frames == 10 ? "3 (lifted)" : ""));
    CHECK(rig.score(image, scene).cc > 0.75);
  }
  CHECK_FALSE(pipeline.image(broken(rig, empty, Defect::kGrounded, 8)));
  CHECK(pipeline.problem().starts_with("Electrode 9 is shorted to ground"));
}

TEST_CASE("untrusted frequencies are flagged, and leave the others exactly as they would be alone") {
  Rig rig({});
  const Imaging imaging{.device = Device::kCpu, .cold_iterations = 50};
  const FrameSet empty = rig.measure({});
  const FrameSet frame = rig.measure({{rig.spheroid(0.3, -0.3, 0.25, -0.6)}});
  const auto image = [&](std::size_t frequencies, std::size_t first_spoilt) {
    Layout layout = rig.layout();
    layout.frequencies_hz.resize(frequencies);
    const auto measured = [&](const FrameSet& whole) {
      FrameSet part = leaking(rig, whole, first_spoilt);
      part.volts.resize(layout.size());
      return part;
    };
    Pipeline pipeline({}, layout, imaging);
    pipeline.add_to_baseline(measured(empty));
    pipeline.take_baseline();
    return pipeline.image(measured(frame)).value();
  };
  ImageSet mixed = image(4, 2);
  CHECK(mixed.health.untrusted_hz == std::vector{3e4, 4e4});
  CHECK_FALSE(mixed.health.no_frequency_trusted);
  CHECK(list_faults(mixed.health.faults) == kNothing);
  CHECK(peak({mixed.pixels.begin() + 3 * kArea, mixed.pixels.end()}) > 0.01);
  mixed.pixels.resize(2 * kArea);
  CHECK(distance(mixed.pixels, image(2, 2).pixels) == 0);

  const ImageSet none = image(4, 0);
  CHECK(none.health.no_frequency_trusted);
  CHECK(none.iterations == 50);
}

TEST_CASE("the imaginary part is imaged at its true sign and scale, whatever the instrument's phase") {
  // The measurements are analytic in the admittivity. So a small change i * d in it moves them by i times what the
  // real change d does, which the simulator gives on its own mesh.
  const Mode mode = GENERATE(Mode::kTimeDifference, Mode::kFrequencyDifference);
  CAPTURE(mode);
  Rig rig({.frequencies = 2, .snr_db = 90});
  const auto disc = [](double x, double change) {
    return Scene{{{.x = x, .y = 0.2, .half_width = 0.25, .half_height = 0.25, .conductivity = {1, 1 + change}}}};
  };
  const FrameSet empty = rig.exact({});
  const FrameSet capacitive = rig.exact(disc(0.4, 0.04));
  FrameSet frame = rig.exact(disc(-0.4, -0.04));
  FrameSet reference = empty;
  for (std::size_t i = 0; i < frame.volts.size(); ++i) {
    const std::complex<float> gain = std::polar(1.0F, i < frame.volts.size() / 2 ? -0.1F : -0.6F);
    frame.volts[i] += std::complex<float>(0, 1) * (capacitive.volts[i] - empty.volts[i]);
    frame.volts[i] *= gain * std::polar(0.9F, 0.05F);
    reference.volts[i] *= gain;
  }
  for (const auto& [part, scene] : {std::pair{Part::kImaginary, disc(0.4, 0.04)}, {Part::kReal, disc(-0.4, -0.04)}}) {
    CAPTURE(part);
    Pipeline pipeline({}, rig.layout(), {.mode = mode, .part = part, .reference_hz = 1e4, .device = Device::kCpu});
    if (pipeline.needs_baseline()) {
      pipeline.add_to_baseline(rig.noisy(reference));
      pipeline.take_baseline();
    }
    const ImageSet image = pipeline.image(rig.noisy(frame)).value();
    const std::vector<float> truth = rig.truth(scene);
    CHECK(distance(std::span(image.pixels).last(kArea), std::span(truth).last(kArea)) < 0.45);
    CHECK(std::abs(image.medium - (mode == Mode::kTimeDifference ? 1 / 0.9 : 1)) < 0.01);
  }
}
