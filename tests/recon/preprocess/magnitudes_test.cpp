#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "protocol/types/opposite_table.h"
#include "recon/forward/simulator.h"
#include "recon/preprocess/health/inspector.h"

using namespace eit;

namespace {

FrameSet without_signs(FrameSet frame) {
  for (auto& value : frame.volts) value = std::abs(value);
  return frame;
}

}  // namespace

TEST_CASE("magnitudes get the signs that a finer model measures, with a strong object and swapped wires too") {
  Sensor sensor{.electrodes = GENERATE(8, 16, 32), .electrode_width_mm = 0.7};
  if (GENERATE(false, true)) {
    for (int channel = 0; channel < sensor.electrodes; ++channel) sensor.channel_map.push_back(channel);
    // Channels 1 and 2 then lie either side of channel 0, so that its drive leaves nothing between them.
    std::swap(sensor.channel_map[2], sensor.channel_map.back());
  }
  const Layout layout{opposite_table(sensor.electrodes), {25e3}, true};
  const Inspector inspector(sensor, layout);
  const FrameSet exact = Simulator(sensor, layout, 1e-3).measure({{{.x = 0.4, .y = 0.2, .conductivity = {0.01}}}});
  const MeasurementTable& kept = inspector.four_terminal().table();
  CHECK((kept.size() < layout.table.size()) == !sensor.channel_map.empty());
  CHECK(4 * kept.size() >= 3 * layout.table.size());
  const FourTerminal all(sensor, layout.table);
  const Eigen::MatrixXcd expected = all.values(exact);
  const Eigen::MatrixXcd restored = inspector.four_terminal().values(without_signs(exact));
  for (Eigen::Index row = 0; row < restored.rows(); ++row) {
    REQUIRE(restored(row) == expected(std::ranges::find(all.table(), kept[row]) - all.table().begin()));
  }
  CHECK(list_faults(inspector.inspect(without_signs(exact)).faults).empty());
}

TEST_CASE("a missing magnitude is taken from its twin, and without that the frame set is unusable") {
  const Layout layout{opposite_table(16), {25e3}, true};
  const Inspector inspector({}, layout);
  const FrameSet exact = without_signs(Simulator({}, layout, 1e-3).measure({}));
  FrameSet frame = exact;
  frame.volts[3] = 0;
  CHECK(inspector.four_terminal().values(frame).isApprox(inspector.four_terminal().values(exact), 1e-6));
  CHECK(inspector.inspect(frame).unusable.empty());
  frame.volts[96 + 3] = 0;
  CHECK(inspector.inspect(frame).unusable.starts_with("Some measurements are 0"));
  std::ranges::fill(frame.volts, 0);
  CHECK(inspector.inspect(frame).unusable.starts_with("The frame set holds no signal"));
}

TEST_CASE("twins that differ are kept, and a missing one is filled in at their ratio in the reference") {
  const Layout layout{opposite_table(16), {25e3}, true};
  const Inspector inspector({}, layout);
  const FourTerminal& four_terminal = inspector.four_terminal();
  FrameSet reference = without_signs(Simulator({}, layout, 1e-3).measure({}));
  for (std::size_t index = 0; index < 96; ++index) reference.volts[index] *= 5;
  CHECK((without_signs(four_terminal.restored(reference)).volts == reference.volts));

  FrameSet frame = reference;
  for (auto& value : frame.volts) value *= 2;
  frame.volts[3] = frame.volts[150] = 0;
  frame = four_terminal.fill_missing(frame, reference);
  for (std::size_t index = 0; index < frame.volts.size(); ++index) {
    CHECK(std::abs(frame.volts[index] / reference.volts[index] - 2.0F) < 1e-5);
  }
}
