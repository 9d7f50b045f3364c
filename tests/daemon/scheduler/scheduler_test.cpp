// The daemon's scheduler and pipeline on a simulated plate. The first test ends the process's use of the GPU, so the
// benchmark is hidden, and runs alone: `scheduler_test [benchmark]`.

#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <format>
#include <iostream>

#include "recon/nn/device.h"
#include "tests/daemon/scheduler/cuda_fault.h"
#include "tests/daemon/scheduler/simulated_plate.h"
#include "tests/recon/devices.h"
#include "tests/recon/emulated_accelerator.h"
#include "tests/recon/forward/support.h"

namespace eit {
namespace {

constexpr Seconds kNoSpareTime{0};
constexpr Seconds kAmpleTime{60};

/// Each well has a scene of its own, and gets its next frame set when all have imaged the last.
class LockstepPlate {
 public:
  LockstepPlate(const Rig::Setup& setup, Rig& rig, std::vector<StoredWell>& stored)
      : rig_(rig),
        results_(stored.size()),
        plate_(setup, rig.layout(), stored, [this](std::size_t well, Result result) {
          results_[well] = std::move(result);
          ++result_count_;
        }) {
    const FrameSet empty = rig.exact({});
    for (std::size_t well = 0; well < stored.size(); ++well) {
      const double bearing = 2.0 * static_cast<double>(well);
      scenes_.push_back({{rig.spheroid(0.45 * std::cos(bearing), 0.45 * std::sin(bearing), 0.25, -0.5)}});
      frames_.push_back(rig.exact(scenes_.back()));
    }
    if (stored.front().baseline) return;
    for (std::size_t well = 0; well < stored.size(); ++well) {
      for (int count = 0; count < setup.imaging.baseline_frames; ++count) plate_.submit(well, rig.noisy(empty));
    }
  }

  void image_all_wells(Seconds frame_period) {
    plate_.set_frame_period(frame_period);
    result_count_ = 0;
    for (std::size_t well = 0; well < frames_.size(); ++well) plate_.submit(well, rig_.noisy(frames_[well]));
    plate_.wait_until([&] { return result_count_ == frames_.size(); });
  }

  [[nodiscard]] int get_iteration_count(std::size_t well) const { return results_[well].header.iterations; }
  [[nodiscard]] double compute_cc(std::size_t well) const {
    return rig_.score({.pixels = results_[well].pixels}, scenes_[well]).cc;
  }
  [[nodiscard]] Eigen::VectorXf get_image(std::size_t well) const {
    return Eigen::VectorXf::Map(results_[well].pixels.data(), std::ssize(results_[well].pixels));
  }
  [[nodiscard]] wire::Status get_status(std::size_t well) const {
    return plate_.get_monitor(well).status(Clock::now());
  }
  [[nodiscard]] const SimulatedPlate& get_plate() const { return plate_; }

 private:
  Rig& rig_;
  std::vector<Scene> scenes_;
  std::vector<FrameSet> frames_;
  std::vector<Result> results_;
  std::atomic<std::size_t> result_count_ = 0;
  SimulatedPlate plate_;
};

/// Frame sets a second, when each well gets its next one as soon as it has imaged the last, with no time to spare.
double measure_frame_rate(const Rig::Setup& setup, const Layout& layout, std::vector<StoredWell> stored,
                          const std::vector<FrameSet>& frames) {
  std::vector<std::size_t> counts(stored.size());
  std::atomic<std::size_t> total_count = 0, warm_well_count = 0;
  SimulatedPlate plate(setup, layout, stored, [&](std::size_t well, const Result& /*result*/) {
    ++total_count;
    if (++counts[well] == 10) ++warm_well_count;
    plate.submit(well, frames[counts[well] % frames.size()]);
  });
  plate.set_frame_period(kNoSpareTime);
  for (std::size_t well = 0; well < stored.size(); ++well) plate.submit(well, frames.front());
  plate.wait_until([&] { return warm_well_count == counts.size(); });
  const Clock::time_point started = Clock::now();
  total_count = 0;
  std::this_thread::sleep_for(std::chrono::seconds(3));
  const double rate = static_cast<double>(total_count) / Seconds(Clock::now() - started).count();
  for (std::size_t well = 0; well < stored.size(); ++well)
    REQUIRE(plate.get_monitor(well).get_device_failure().empty());
  return rate;
}

}  // namespace

TEST_CASE("a plate keeps its deadline, resumes its warm states, and survives an error on the GPU") {
  std::optional<EmulatedAccelerator> emulated;
  if (!cuda_usable()) emulated.emplace();
  const std::size_t well_count = emulated ? 3 : 24;
  std::cout << std::format("{} wells on {}\n", well_count, emulated ? "the CPU, in place of a GPU" : "the GPU");
  const Rig::Setup setup{
      .frequencies = 2, .imaging = {.baseline_frames = 5, .device = Device::kCuda, .grid = 32, .cold_iterations = 500}};
  Rig rig(setup);
  std::vector<StoredWell> stored(well_count);
  std::vector<Eigen::VectorXf> cold_images, settled_images;
  {
    LockstepPlate plate(setup, rig, stored);
    plate.image_all_wells(kNoSpareTime);
    for (std::size_t well = 0; well < well_count; ++well) {
      CHECK(plate.get_iteration_count(well) == 1);
      cold_images.push_back(plate.get_image(well));
    }
    // On a loaded machine this takes more frame sets.
    std::vector<int> iteration_counts(well_count);
    int frame_count = 0;
    for (; std::ranges::min(iteration_counts) < 600; ++frame_count) {
      plate.image_all_wells(kAmpleTime);
      for (std::size_t well = 0; well < well_count; ++well) iteration_counts[well] += plate.get_iteration_count(well);
    }
    CHECK(frame_count < 300);
    for (std::size_t well = 0; well < well_count; ++well) {
      CHECK(plate.compute_cc(well) > 0.9);
      settled_images.push_back(plate.get_image(well));
    }
  }

  LockstepPlate plate(setup, rig, stored);
  const auto check_warm_images = [&](const std::string& device) {
    for (std::size_t well = 0; well < well_count; ++well) {
      CAPTURE(well, device);
      plate.get_plate().wait_until([&] { return plate.get_status(well).device == device; });
      CHECK(plate.get_iteration_count(well) == 1);
      CHECK((plate.get_image(well) - settled_images[well]).norm() <
            0.5 * (cold_images[well] - settled_images[well]).norm());
      CHECK(plate.get_status(well).counters.skipped == 0);
      CHECK(plate.get_plate().get_monitor(well).get_device_failure().starts_with("CUDA error") == (device == "cpu"));
    }
  };
  plate.image_all_wells(kNoSpareTime);
  check_warm_images("cuda");

  if (emulated) emulated->fail_after(0);
#ifdef EIT_CUDA
  if (!emulated) inject_cuda_fault();
#endif
  for (int frame_count = 0; frame_count < 3; ++frame_count) {
    plate.image_all_wells(kNoSpareTime);
    check_warm_images("cpu");
  }
}

TEST_CASE("the scheduler's throughput", "[.benchmark]") {
  std::cout << "| Sensor | Wells | Device | Frame sets/s |\n|---|---|---|---|\n";
  for (const Sensor& sensor : {Sensor{}, test::kWell}) {
    Rig::Setup setup{.sensor = sensor, .snr_db = 80, .imaging = {.device = Device::kCpu}};
    const bool is_well = sensor.shape == Sensor::Shape::kWell;
    Rig rig(setup);
    Scene scene{{rig.spheroid(0.3, 0.2, is_well ? sensor.radii(1) : 0.25, -0.6)}};
    if (is_well) scene.inclusions[0].shape = Inclusion::Shape::kSphere;
    std::vector<FrameSet> frames(50, rig.exact(scene));
    for (FrameSet& frame : frames) frame = rig.noisy(frame);
    const auto donor = rig.pipeline();
    for (const FrameSet& frame : frames) donor->image(frame);
    const StoredWell warm{SavedBaseline{.id = "simulated", .baseline = donor->baseline()}, donor->warm_state()};
    for (const std::size_t well_count : {1, 96}) {
      for (const Device device : usable_devices()) {
        setup.imaging.device = device;
        const double rate = measure_frame_rate(setup, rig.layout(), std::vector(well_count, warm), frames);
        std::cout << std::format("| {} | {} | {} | {:.0f} |\n", is_well ? "well" : "disc", well_count,
                                 device == Device::kCuda ? "cuda" : "cpu", rate)
                  << std::flush;
      }
    }
  }
}

}  // namespace eit
