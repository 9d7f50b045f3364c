#include "recon/preprocess/health/survey.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>

#include "recon/preprocess/health/faults.h"
#include "recon/preprocess/health/wiring.h"
#include "tests/recon/forward/support.h"
#include "tests/recon/preprocess/nothing.h"

using namespace eit;

namespace {

const Layout kLayout{single_ended_table(16, 0), {1e4}};

std::vector<FrameSet> frames_of(const Simulator& simulator, const Scene& scene, double snr_db) {
  std::mt19937 random(scene.inclusions.size());
  std::vector<FrameSet> frames(20, simulator.measure(scene));
  for (FrameSet& frame : frames) simulator.add_noise(frame, snr_db, random);
  return frames;
}

}  // namespace

TEST_CASE("the survey measures the noise, and a resistor in one lead") {
  const Simulator simulator({}, kLayout, 1e-4);
  std::vector<FrameSet> frames = frames_of(simulator, {}, 55);
  for (FrameSet& frame : frames) {
    for (std::size_t i = 0; i < frame.volts.size(); ++i) {
      const Measurement& row = kLayout.table[i];
      if (row.plus == 6) frame.volts[i] += 2e4F * 1e-4F * static_cast<float>((row.source == 6) - (row.sink == 6));
    }
  }
  const Survey result = survey({}, kLayout, 1e-4, frames);
  CHECK(count_bad(result.faults) == 0);
  CHECK_FALSE(result.better_channel_map);
  for (int index = 0; index < 16; ++index) {
    const Survey::Electrode& electrode = result.electrodes[index];
    // The simulator puts 4000 ohms between neighbours.
    CHECK(std::abs(electrode.ohms - (index == 6 ? 22000 : 2000)) < 100);
    CHECK(std::abs(electrode.snr_db - 55) < 1.5);
    CHECK(electrode.poor_contact == (index == 6));
  }
}

TEST_CASE("swapped wires are no fault of an electrode, and the survey gives the channel map") {
  Sensor real{.channel_map = std::vector<int>(16)};
  std::ranges::iota(real.channel_map, 0);
  std::swap(real.channel_map[2], real.channel_map[GENERATE(3, 4, 10)]);
  if (GENERATE(false, true)) std::swap(real.channel_map[7], real.channel_map[13]);
  const Survey result = survey({}, kLayout, 1e-4, frames_of(Simulator(real, kLayout, 1e-4), {}, 60));
  CHECK(list_faults(result.faults) == kNothing);
  CHECK(result.better_channel_map == real.channel_map);
}

TEST_CASE("two sightings of a probe give the real orientation") {
  const Sensor told = GENERATE(Sensor{}, test::kWell);
  Sensor real = told;
  std::tie(real.first_electrode_deg, real.clockwise) =
      GENERATE(table<double, bool>({{90, true}, {90, false}, {337.5, true}, {180, false}}));
  if (told.shape == Sensor::Shape::kWell && real.first_electrode_deg != 180) return;
  const Simulator simulator(real, kLayout, 1e-4);
  const FrameSet without = frames_of(simulator, {}, 60)[0];
  const std::array electrodes{1, 6};
  std::array<double, 2> seen_rad{};
  for (const int k : {0, 1}) {
    const double angle = told.electrode_angle_rad(electrodes[k]) + 0.05;
    const Inclusion probe{Inclusion::Shape::kEllipse, 0.7 * std::cos(angle), 0.7 * std::sin(angle), 0.1, 0.1, 0,
                          {k == 0 ? 0.01 : 50}};
    const Sighting seen =
        locate_probe(told, kLayout, Faults(16), without, frames_of(simulator, {{probe}, 1.01}, 60)[0], 0);
    CHECK(seen.match > 0.9);
    seen_rad[k] = seen.angle_rad;
  }
  CHECK(reoriented(told, electrodes, seen_rad) == real);
  CHECK_FALSE(reoriented(told, electrodes, {seen_rad[0], seen_rad[0]}));
  const std::vector<int> map = equivalent_channel_map(told, real);
  for (int channel = 0; channel < 16; ++channel) {
    CHECK(std::cos(told.electrode_angle_rad(map[channel]) - real.electrode_angle_rad(channel)) > 0.9999);
  }
}
