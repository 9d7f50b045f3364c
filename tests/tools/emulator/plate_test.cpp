#include "tools/emulator/plate.h"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <utility>

#include "recon/forward/simulator.h"
#include "tests/drivers/sciospec/helpers.h"
#include "tools/emulator/faulty.h"
#include "tools/emulator/sciospec_unit.h"
#include "tools/emulator/study_clock.h"
#include "tools/emulator/study_frames.h"
#include "tools/simulation/dose_study.h"

using namespace eit;
using namespace eit::emulator;
using namespace eit::sciospec;

namespace {

/// Rings of 16 electrodes that begin at these channels, from 0.
Layout make_plate_layout(const std::vector<int>& first_channels) {
  Layout layout{.frequencies_hz = {1e4, 2e4}};
  for (const int first : first_channels) {
    for (const Measurement& row : single_ended_table(16, 1)) {
      layout.table.push_back({row.source + first, row.sink + first, row.plus + first, kGround});
    }
  }
  return layout;
}

std::unique_ptr<Plate> make_numbered_plate() {
  return std::make_unique<Plate>([](int, std::size_t) { return std::make_unique<NumberedSpecimen>(); }, 0);
}

double compute_rms_difference(const FrameSet& one, const FrameSet& other) {
  double sum = 0;
  for (std::size_t i = 0; i < one.volts.size(); ++i) sum += std::norm(one.volts[i] - other.volts[i]);
  return std::sqrt(sum / static_cast<double>(one.volts.size()));
}

}  // namespace

TEST_CASE("Drive pairs imply the wells, whatever their skip and size") {
  const std::vector<WellLayout> wells = split_layout(make_plate_layout({112, 16, 32}));
  REQUIRE(wells.size() == 3);
  CHECK((wells[0].first_channel == 16 && wells[1].first_channel == 32 && wells[2].first_channel == 112));
  for (const WellLayout& well : wells) CHECK(well.layout == make_plate_layout({0}));
  CHECK(find_wells(single_ended_table(32, 0)).size() == 1);
  CHECK(find_wells(single_ended_table(64, 31)).size() == 1);
}

TEST_CASE("A pair has voltages in its own well's channel group only") {
  const auto plate = make_numbered_plate();
  SciospecUnit unit(*plate, {.channels = 128});
  // All fields; the pairs 17-18, 32-17 and 113-128; a burst of 1; start.
  unit.receive(hex("B2 02 01 01 B2  B2 02 02 01 B2  B2 02 03 01 B2  B0 03 06 11 12 B0  B0 03 06 20 11 B0 "
                   "B0 03 06 71 80 B0  B0 03 02 00 01 B0  B4 01 01 B4"),
               Seconds(0));
  unit.output().clear();
  unit.advance(Seconds(10));
  const std::vector<Message> messages = decode_all(unit.output());
  REQUIRE(messages.size() == 3 * 8);
  for (const Message& message : messages) {
    const Data data = parse_data(message).value();
    const bool is_own_group = data.group == (data.source - 1) / 16 + 1;
    const std::size_t first_index = data.source == 32 ? 16 : 0;
    CHECK(data.volts[5] == (is_own_group ? numbered_volts(0, 32)[first_index + 5] : 0));
  }
}

TEST_CASE("A fault or dryness changes its own well only, and only for its span") {
  const Layout layout = make_plate_layout({0, 16, 48});
  const std::vector<WellLayout> wells = split_layout(layout);
  Faulty specimen(make_numbered_plate(), {"lifted:21", "dry:49:1:2"});
  specimen.prepare(layout, 1e-4, 1);
  for (std::uint64_t frame = 0; frame < 3; ++frame) {
    const auto volts = specimen.measure(frame);
    const auto healthy = numbered_volts(frame, 512);
    CHECK(wells[0].gather(volts) == healthy);
    CHECK(wells[1].gather(volts)[4] == 0.0F);
    CHECK(wells[1].gather(volts)[5] == healthy[5]);
    CHECK((wells[2].gather(volts) == healthy) == (frame != 1));
  }
  CHECK_THROWS(specimen.prepare(make_plate_layout({0, 16}), 1e-4, 1));
}

TEST_CASE("A study's last volumes follow the stated curve, on a clock that starts once") {
  const DoseStudy study{.ic50 = 5, .hill = 2};
  CHECK(study.compute_volume_ratio(0, 72) == Catch::Approx(8));
  CHECK(study.compute_volume_ratio(50, 24) == Catch::Approx(2));
  CHECK(study.compute_volume_ratio(5, 72) == Catch::Approx(8 * 0.55));
  CHECK(study.compute_volume_ratio(15, 72) == Catch::Approx(8 * 0.19));

  StudyClock clock(36, std::nullopt);
  CHECK(clock.advance(1000) == 0);
  CHECK(clock.advance(1009) == 18);
  CHECK(clock.advance(2000) == 72);
  CHECK(StudyClock(36, 1000).advance(999) == std::nullopt);
}

TEST_CASE("Interpolated and rotated voltages match direct solutions") {
  const Sensor sensor;
  const Layout layout{single_ended_table(16, 0), {2e4}};
  const Simulator simulator(sensor, layout, 1e-4);
  const TimeCourse course = make_time_course(sensor, layout.frequencies_hz, std::nullopt);
  std::vector<FrameSet> solutions;
  for (const KeyFrame& key : make_study_keys(course)) solutions.push_back(simulator.measure(key.scene));

  Scene scene = make_study_scene(course, 30, 3);
  const FrameSet exact = simulator.measure(scene);
  const double tolerance = 0.03 * compute_rms_difference(exact, solutions.front());
  CHECK(compute_rms_difference(interpolate_study(solutions, sensor, 30, 3), exact) < tolerance);

  // The electrodes run clockwise, so reading them 4 further on turns the scene a quarter turn counter-clockwise.
  Inclusion& spheroid = scene.inclusions.front();
  spheroid.x = -std::exchange(spheroid.y, spheroid.x);
  FrameSet rotated;
  for (const std::size_t row : find_rotated_rows(layout.table, sensor, 4)) rotated.volts.push_back(exact.volts[row]);
  CHECK(compute_rms_difference(rotated, simulator.measure(scene)) < 3 * tolerance);
}
