#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <format>

#include "recon/preprocess/health/baseline.h"
#include "recon/preprocess/health/faults.h"
#include "recon/preprocess/health/trust.h"
#include "tests/recon/preprocess/nothing.h"
#include "tests/recon/preprocess/recordings.h"
#include "tools/emulator/defects/injection.h"

using namespace eit;

namespace {

const std::vector<test::Recording>& recordings() {
  const char* folder = std::getenv("EIT_DATA");
  if (folder == nullptr || !std::filesystem::exists(folder)) SKIP("EIT_DATA names no folder");
  static const std::vector<test::Recording> kAll = test::healthy_recordings(folder);
  return kAll;
}

/// As a file would show it: the electrode's drives are dead, and it reads 0 or, between neighbours, far too much.
FrameSet lifted(FrameSet frame, const MeasurementTable& table, int electrode) {
  const float large = std::abs(std::ranges::max(frame.volts, {}, [](auto v) { return std::abs(v); })) * 2;
  for (std::size_t i = 0; i < frame.volts.size(); ++i) {
    const Measurement& row = table[i % table.size()];
    if (row.source == electrode || row.sink == electrode) frame.volts[i] *= 1e-3F;
    const float pickup = large * std::sin(static_cast<float>(row.source + 7 * row.sink));
    if (row.plus == electrode) frame.volts[i] = row.minus == kGround ? 0 : frame.volts[i] + pickup;
    if (row.minus == electrode) frame.volts[i] -= pickup;
  }
  return frame;
}

}  // namespace

TEST_CASE("healthy recordings raise no alarm: alone, against their baseline, or as a baseline") {
  for (const test::Recording& recording : recordings()) {
    CAPTURE(recording.name);
    const Inspector inspector(recording.sensor, recording.layout);
    BaselineGatherer gatherer(inspector);
    for (std::size_t index = 0; index < recording.empty; ++index) gatherer.add(recording.frames[index]);
    const Baseline baseline = gatherer.take().value();
    std::string alarms;
    for (std::size_t index = 0; index < recording.frames.size(); ++index) {
      const FrameSet& frame = recording.frames[index];
      for (const Findings& findings :
           {inspector.inspect(frame), inspector.inspect(frame, {.earlier = &baseline.mean}), gatherer.add(frame)}) {
        const std::string alarm = list_faults(findings.faults) + findings.unusable;
        if (!alarm.empty()) alarms += std::format("frame {}: {}; ", index + 1, alarm);
        CHECK(trusted_frequencies(findings.misfit).at(0));
      }
    }
    CHECK(alarms == kNothing);
  }
}

TEST_CASE("a lifted electrode is found in every recording, whichever it is") {
  for (const test::Recording& recording : recordings()) {
    const Inspector inspector(recording.sensor, recording.layout);
    std::string wrong;
    for (int electrode = 0; electrode < recording.sensor.electrodes; ++electrode) {
      const Findings findings =
          inspector.inspect(lifted(recording.frames[recording.frames.size() / 2], recording.layout.table, electrode));
      if (count_bad(findings.faults) != 1 || !is_bad(findings.faults[electrode]) || !findings.unusable.empty()) {
        wrong += std::format("{} as [{}] {:.20}; ", electrode + 1, list_faults(findings.faults), findings.unusable);
      }
    }
    CAPTURE(recording.name);
    CHECK(wrong == kNothing);
  }
}

TEST_CASE("each defect is found in the real tank, while the cup moves") {
  const test::Recording& tank = recordings()[0];
  const Inspector inspector(tank.sensor, tank.layout);
  std::mt19937 random(1);
  for (const Defect defect :
       {Defect::kFloating, Defect::kWeak, Defect::kShorted, Defect::kGrounded, Defect::kNoisy, Defect::kClipped}) {
    std::string wrong;
    for (int electrode = 0; electrode < 16; ++electrode) {
      FrameSet frame = tank.frames[130 + 6 * electrode];
      inject(defect, electrode, tank.layout.table, frame, random);
      const Faults faults = inspector.inspect(frame, {.earlier = tank.frames.data()}).faults;
      if (!is_bad(faults[electrode]) || count_bad(faults) != (defect == Defect::kShorted ? 2 : 1)) {
        wrong += std::format("{} as [{}]; ", electrode + 1, list_faults(faults));
      }
    }
    CAPTURE(defect);
    CHECK(wrong == kNothing);
  }
}

TEST_CASE("of the ten-frequency recording, only the lowest frequency is trusted") {
  const test::Recording& recording = recordings()[1];
  std::vector<bool> expected(10);
  expected[0] = true;
  CHECK(trusted_frequencies(Inspector(recording.sensor, recording.layout).inspect(recording.frames[0]).misfit) ==
        expected);
}
