#include "recon/preprocess/health/inspector.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <format>

#include "recon/forward/simulator.h"
#include "recon/preprocess/health/baseline.h"
#include "recon/preprocess/health/fault_debouncer.h"
#include "recon/preprocess/health/faults.h"
#include "tests/recon/preprocess/nothing.h"
#include "tools/emulator/defects/injection.h"

using namespace eit;

namespace {

struct Setup {
  int electrodes = 16;
  int skip = 0;
  bool well = false;
  bool differential = false;
};

Inclusion circle(double x, double y, double radius, double conductivity) {
  return {.x = x, .y = y, .half_width = radius, .half_height = radius, .conductivity = {conductivity, conductivity}};
}

/// A simulated instrument with two frequencies, whose channels' gains differ a little.
struct Bench {
  explicit Bench(const Setup& setup)
      : setup(setup),
        sensor{.electrodes = setup.electrodes,
               .electrode_width_mm = setup.well ? 0.6 : 24.0 / setup.electrodes,
               .shape = setup.well ? Sensor::Shape::kWell : Sensor::Shape::kDisc},
        measured{single_ended_table(setup.electrodes, setup.skip), {1e4, 2e4}},
        simulator(sensor, measured, 1e-4),
        inspector(sensor, reported()),
        empty(simulator.measure({})),
        objects(simulator.measure({{circle(0.4, 0.3, 0.25, 0.2), circle(-0.3, -0.4, 0.2, 3)}})),
        baseline(read(empty, 73)) {}

  [[nodiscard]] Layout reported() const {
    if (!setup.differential) return measured;
    return {FourTerminal(sensor, measured.table).table(), measured.frequencies_hz};
  }

  FrameSet read(FrameSet frame, double snr_db = 60) {
    for (std::size_t i = 0; i < frame.volts.size(); ++i)
      frame.volts[i] *= 1 + 0.002F * std::sin(2.4F * (i % setup.electrodes));
    simulator.add_noise(frame, snr_db, random);
    if (!setup.differential) return frame;
    const Eigen::MatrixXcd values = FourTerminal(sensor, measured.table).values(frame);
    return {.volts = {values.data(), values.data() + values.size()}};
  }

  FrameSet broken(FrameSet frame, std::initializer_list<std::pair<Defect, int>> defects) {
    for (const auto& [defect, electrode] : defects) inject(defect, electrode, measured.table, frame, random);
    return read(frame);
  }

  [[nodiscard]] std::string alone(const FrameSet& frame) const { return list_faults(inspector.inspect(frame).faults); }
  [[nodiscard]] std::string compared(const FrameSet& frame) const {
    return list_faults(inspector.inspect(frame, {.earlier = &baseline}).faults);
  }

  Setup setup;
  Sensor sensor;
  Layout measured;
  Simulator simulator;
  Inspector inspector;
  std::mt19937 random{1};
  FrameSet empty;
  FrameSet objects;
  FrameSet baseline;
};

Bench& usual() {
  static Bench bench({});
  return bench;
}

std::vector<int> bad_in(const Faults& faults) {
  std::vector<int> electrodes;
  for (int electrode = 0; electrode < std::ssize(faults); ++electrode) {
    if (is_bad(faults[electrode])) electrodes.push_back(electrode);
  }
  return electrodes;
}

}  // namespace

TEST_CASE("each defect is found on each electrode and named, in one frame set, with or without a baseline") {
  const Setup setup =
      GENERATE(Setup{}, Setup{.electrodes = 8}, Setup{.electrodes = 32}, Setup{.skip = 1}, Setup{.skip = 2},
               Setup{.well = true}, Setup{.differential = true}, Setup{.skip = 2, .differential = true});
  CAPTURE(setup.electrodes, setup.skip, setup.well, setup.differential);
  Bench bench(setup);
  for (const auto& [defect, fault] : {std::pair{Defect::kLifted, Fault::kLifted},
                                      {Defect::kFloating, Fault::kLifted},
                                      {Defect::kWeak, Fault::kLifted},
                                      {Defect::kShorted, Fault::kShorted},
                                      {Defect::kNoisy, Fault::kNoisy},
                                      {Defect::kClipped, Fault::kClipped}}) {
    // A differential amplifier has no range against ground.
    if (defect == Defect::kClipped && setup.differential) continue;
    std::string wrong;
    for (int electrode = 0; electrode < setup.electrodes; ++electrode) {
      Faults expected(setup.electrodes);
      expected[electrode] = fault;
      if (defect == Defect::kShorted) expected[(electrode + 1) % setup.electrodes] = fault;
      const FrameSet frame = bench.broken(bench.objects, {{defect, electrode}});
      for (const std::string& found : {bench.alone(frame), bench.compared(frame)}) {
        if (found != list_faults(expected)) wrong += std::format("{} as [{}]; ", electrode + 1, found);
      }
    }
    CAPTURE(defect);
    CHECK(wrong == kNothing);
  }
}

TEST_CASE("under opposite drive a fault is found, if need be with the electrode's partner") {
  const bool differential = GENERATE(false, true);
  Bench bench({.skip = 7, .differential = differential});
  CHECK(bench.alone(bench.read(bench.objects)) == kNothing);
  for (const Defect defect : {Defect::kLifted, Defect::kFloating, Defect::kWeak}) {
    for (int electrode = 0; electrode < 16; electrode += 3) {
      CAPTURE(differential, defect, electrode);
      std::vector<int> bad = bad_in(bench.inspector.inspect(bench.broken(bench.objects, {{defect, electrode}})).faults);
      std::erase(bad, (electrode + 8) % 16);
      CHECK(bad == std::vector{electrode});
    }
  }
}

TEST_CASE("two faults at once are both found, at any distance") {
  Bench& bench = usual();
  const auto defects = {Defect::kLifted, Defect::kFloating, Defect::kWeak, Defect::kNoisy, Defect::kClipped};
  for (const Defect one : defects) {
    for (const Defect other : defects) {
      std::string wrong;
      for (int second = 3; second < 11; ++second) {
        const FrameSet frame = bench.broken(bench.objects, {{one, 2}, {other, second}});
        const Faults faults = bench.inspector.inspect(frame, {.earlier = &bench.baseline}).faults;
        if (bad_in(faults) != std::vector{2, second})
          wrong += std::format("3 and {} as [{}]; ", second + 1, list_faults(faults));
      }
      CAPTURE(one, other);
      CHECK(wrong == kNothing);
    }
  }
}

TEST_CASE("a poor contact is found once it costs 5% of the current, and a broken reading alone is found too") {
  Bench& bench = usual();
  const MeasurementTable& table = bench.measured.table;
  const auto changed = [&](auto change) {
    FrameSet frame = bench.objects;
    for (std::size_t i = 0; i < frame.volts.size(); ++i) change(table[i % table.size()], frame.volts[i]);
    return bench.read(frame);
  };
  for (const float current : {0.95F, 0.7F, 0.1F, 0.01F, 0.001F}) {
    CAPTURE(current);
    CHECK(bench.compared(changed([&](const Measurement& row, auto& volts) {
      if (row.source == 9 || row.sink == 9) volts *= current;
    })) == "10 (lifted)");
  }
  for (const float kept : {0.0F, 0.5F}) {
    const FrameSet frame = changed([&](const Measurement& row, auto& volts) { volts *= row.plus == 9 ? kept : 1; });
    CHECK(bad_in(bench.inspector.inspect(frame).faults) == std::vector{9});
  }
}

TEST_CASE("an electrode at 20 dB among others at 60 dB is found against a baseline") {
  Bench& bench = usual();
  const MeasurementTable& table = bench.measured.table;
  for (int electrode = 0; electrode < 16; ++electrode) {
    FrameSet frame = bench.read(bench.objects);
    const FrameSet noisy = bench.read(bench.objects, 20);
    for (std::size_t i = 0; i < frame.volts.size(); ++i) {
      if (table[i % table.size()].plus == electrode) frame.volts[i] = noisy.volts[i];
    }
    CHECK(bench.compared(frame) == std::format("{} (noisy)", electrode + 1));
  }
}

TEST_CASE("a short to ground, or too many faults, make a frame set unusable") {
  Bench& bench = usual();
  for (int electrode = 0; electrode < 16; ++electrode) {
    const Findings findings = bench.inspector.inspect(bench.broken(bench.objects, {{Defect::kGrounded, electrode}}));
    CHECK(list_faults(findings.faults) == std::format("{} (shorted)", electrode + 1));
    CHECK(findings.unusable.contains("ground"));
  }
  FrameSet frame = bench.objects;
  for (int electrode = 0; electrode < 16; ++electrode)
    inject(Defect::kClipped, electrode, bench.measured.table, frame, bench.random);
  CHECK(bench.inspector.inspect(bench.read(frame)).unusable.contains("gain"));
  CHECK(bench.inspector.inspect(bench.read(bench.objects, -40)).unusable != kNothing);
  frame.volts.assign(frame.volts.size(), 0);
  CHECK(bench.inspector.inspect(frame).unusable.contains("no signal"));
}

TEST_CASE("large and wall-touching objects, noise and a changed medium raise no alarm") {
  const Setup setup = GENERATE(Setup{}, Setup{.electrodes = 8}, Setup{.electrodes = 32}, Setup{.skip = 2},
                               Setup{.skip = 7}, Setup{.skip = 7, .differential = true}, Setup{.well = true});
  CAPTURE(setup.electrodes, setup.skip, setup.well, setup.differential);
  Bench bench(setup);
  std::vector<Scene> scenes{{}, {{circle(0, 0.8, 0.3, 0.01)}, 1.25}, {{circle(0.2, 0.8, 0.35, 10)}, 0.75}};
  if (!setup.well)
    scenes.insert(scenes.end(),
                  {{{circle(0.1, 0, 0.8, 0.01)}}, {{circle(0.1, 0, 0.75, 100)}}, {{circle(0.6, 0, 0.5, 0.05)}}});
  for (std::size_t scene = 0; scene < scenes.size(); ++scene) {
    const FrameSet exact = bench.simulator.measure(scenes[scene]);
    for (const double snr_db : {40, 60, 300}) {
      std::string alarms;
      for (int repeat = 0; repeat < 50; ++repeat) {
        const FrameSet frame = bench.read(exact, snr_db);
        alarms += bench.alone(frame) + bench.compared(frame) + bench.inspector.inspect(frame).unusable;
      }
      CAPTURE(scene, snr_db);
      CHECK(alarms.substr(0, 100) == kNothing);
    }
  }
}

TEST_CASE("a fault in part of the baseline leaves no trace, and one in all of it is remembered") {
  Bench& bench = usual();
  const Defect defect = GENERATE(Defect::kLifted, Defect::kShorted, Defect::kNoisy, Defect::kClipped);
  const auto gather = [&](int first_bad, int last_bad) {
    BaselineGatherer gatherer(bench.inspector);
    for (int k = 0; k < 20; ++k) {
      gatherer.add(k >= first_bad && k <= last_bad ? bench.broken(bench.empty, {{defect, 4}})
                                                   : bench.read(bench.empty));
    }
    return gatherer.take().value();
  };
  const FourTerminal& four_terminal = bench.inspector.four_terminal();
  const Eigen::MatrixXcd healthy = four_terminal.values(bench.read(bench.empty, 300));
  for (const auto& [first, last] : {std::pair{0, 0}, {0, 13}, {5, 19}}) {
    CAPTURE(defect, first, last);
    const Baseline baseline = gather(first, last);
    CHECK(list_faults(baseline.faults) == kNothing);
    CHECK((four_terminal.values(baseline.mean) - healthy).norm() < 3e-4 * healthy.norm());
  }
  CHECK(is_bad(gather(0, 19).faults[4]));
}

TEST_CASE("an electrode comes back at once, but one that keeps failing does not flap") {
  FaultDebouncer debouncer(2);
  const Faults good(2);
  const Faults bad{Fault::kNone, Fault::kNoisy};
  debouncer.update(bad);
  CHECK(debouncer.faults() == bad);
  debouncer.update(good);
  CHECK(debouncer.faults() == good);

  std::mt19937 random(1);
  int changes = 0;
  for (int frame = 0; frame < 10000; ++frame) {
    const Faults before = debouncer.faults();
    const Faults& found = random() % 10 == 0 ? bad : good;
    debouncer.update(found);
    if (found == bad) REQUIRE(debouncer.faults() == bad);
    if (debouncer.faults() != before) ++changes;
  }
  CHECK(changes < 10);
  for (int frame = 0; frame < 256; ++frame) debouncer.update(good);
  CHECK(debouncer.faults() == good);
}
