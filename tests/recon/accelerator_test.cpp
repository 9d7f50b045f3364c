// The well axis, the choice of device and the failover to the CPU.

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <chrono>
#include <future>
#include <thread>

#include "recon/nn/device.h"
#include "recon/nn/fused/fitter.h"
#include "recon/nn/mba_net.h"
#include "tests/recon/emulated_accelerator.h"
#include "tests/recon/rig.h"

namespace eit {
namespace {

constexpr int kBatchedWellCount = 7;

/// The state and the output after a fit whose data, step size and iteration count all depend on `well`.
std::vector<float> fit_well(int well, Device device) {
  constexpr int kModeCount = 32;
  const int frequency_count = well == 0 ? 1 : 2;  // Two shapes, and so two batches.
  const MbaNet net(live_design(frequency_count, 32));
  fused::Fitter fitter(net.graph, kModeCount, device);
  fitter.reset(net.graph.starting_parameters(well));
  fitter.set_input(net.noise, net.starting_noise(well));
  fitter.set_basis(uniform_noise({1, kModeCount, 16}, well));
  for (int iteration = 0; iteration < 6 + 2 * well; ++iteration) {
    if (iteration % (well + 1) == 0) {
      fitter.set_input(net.guide, uniform_noise(net.graph.shape(net.guide), well + iteration));
      fitter.set_data(uniform_noise({frequency_count, 2 * kModeCount + 1, 1}, well + iteration));
    }
    fitter.iterate({0.001F * static_cast<float>(well + 1), 0.8F, 0.9F, 0, 1, 0.1F, 1, 0.1F, 0.1F, 1, 0.1F, 0.1F, 0.1F});
  }
  std::vector<float> values(net.graph.shape(net.graph.output()).count());
  fitter.read_output(values);
  const std::vector<float> state = fitter.state();
  values.insert(values.end(), state.begin(), state.end());
  return values;
}

void check_batch_against_single_wells(Device reference_device) {
  std::vector<std::shared_future<std::vector<float>>> batched(kBatchedWellCount);
  for (int well = 0; well < kBatchedWellCount; ++well) {
    batched[well] = std::async(std::launch::async, fit_well, well, Device::kCuda);
  }
  for (const auto& result : batched) result.wait();
  for (int well = 0; well < kBatchedWellCount; ++well) {
    CAPTURE(well);
    CHECK((batched[well].get() == fit_well(well, reference_device)));
  }
}

}  // namespace

TEST_CASE("wells in a batch on the CPU give exactly the results of single wells") {
  std::atomic<int> combined_launch_count = 0;
  const EmulatedAccelerator accelerator([&](std::size_t active_well_count) {
    if (active_well_count > 1) ++combined_launch_count;
    std::this_thread::sleep_for(std::chrono::milliseconds(3));  // Requests accumulate meanwhile.
    return true;
  });
  check_batch_against_single_wells(Device::kCpu);
  CHECK(combined_launch_count > 0);
}

TEST_CASE("wells in a batch on the GPU give exactly the results of single wells") {
  if (!cuda_usable()) SKIP("no GPU");
  check_batch_against_single_wells(Device::kCuda);
}

TEST_CASE("a failed launch throws in every well of the batch") {
  const EmulatedAccelerator accelerator([](std::size_t) -> bool { throw std::runtime_error("launch failed"); });
  std::vector<std::future<std::vector<float>>> wells(kBatchedWellCount);
  for (auto& well : wells) well = std::async(std::launch::async, fit_well, 1, Device::kCuda);
  for (auto& well : wells) CHECK_THROWS_AS(well.get(), std::runtime_error);
}

TEST_CASE("auto takes the device with the higher measured throughput") {
  // Each case has a workload of its own, since the choice is kept.
  const auto choose = [](int frequency_count) {
    const Rig rig({.frequencies = frequency_count});
    return Pipeline({}, rig.layout(), {.grid = 32}, nullptr, 2).device();
  };
  {
    const EmulatedAccelerator without_kernels([](std::size_t) { return false; });
    CHECK(choose(13) == "cuda");
  }
  EmulatedAccelerator slow([](std::size_t) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return true;
  });
  CHECK(choose(1) == "cpu");
  slow.fail_after(0);
  CHECK(choose(2) == "cpu");
}

TEST_CASE("after an error in any call to the GPU, the CPU goes on from the warm state") {
  Imaging imaging{.device = Device::kCpu, .grid = 32, .cold_iterations = 400, .warm_iterations = 2};
  Rig rig({.frequencies = 1, .imaging = imaging});
  const Scene scene = rig.random_scene(9);
  const FrameSet frame = rig.measure(scene);
  const auto donor = rig.pipeline();
  const double expected_cc = rig.score(*donor->image(frame), scene).cc;
  const std::vector<float> warm_state = donor->warm_state();
  REQUIRE(expected_cc > 0.8);

  imaging.device = Device::kCuda;
  bool has_failed = true;
  int call_count = 0;
  for (; has_failed; ++call_count) {
    CAPTURE(call_count);
    EmulatedAccelerator accelerator;
    accelerator.fail_after(call_count);
    Pipeline pipeline({}, rig.layout(), imaging);
    pipeline.enable_device_failover();
    pipeline.set_baseline(donor->baseline());
    pipeline.resume(warm_state);
    const ImageSet image = pipeline.image(frame).value();
    CHECK(image.iterations == 2);
    CHECK(rig.score(image, scene).cc > expected_cc - 0.02);
    CHECK(pipeline.warm_state().size() == warm_state.size());
    has_failed = pipeline.device() == "cpu";
    CHECK(pipeline.get_device_failure() == (has_failed ? EmulatedAccelerator::kErrorText : ""));
  }
  CHECK(call_count > 20);
}

TEST_CASE("the failover resumes the last saved state, and without one starts cold") {
  const bool is_saved = GENERATE(false, true);
  EmulatedAccelerator accelerator;
  const Imaging imaging{.device = Device::kCuda, .grid = 32, .cold_iterations = 50, .warm_iterations = 2};
  Rig rig({.frequencies = 1, .imaging = imaging});
  const FrameSet frame = rig.measure(rig.random_scene(9));
  Pipeline pipeline({}, rig.layout(), imaging);
  pipeline.enable_device_failover();
  pipeline.set_baseline(rig.pipeline()->baseline());
  REQUIRE(pipeline.image(frame)->iterations == 50);
  if (is_saved) REQUIRE_FALSE(pipeline.warm_state().empty());
  accelerator.fail_after(0);
  CHECK(pipeline.image(frame)->iterations == (is_saved ? 2 : 50));
  CHECK(pipeline.device() == "cpu");
}

TEST_CASE("without failover, an error on the GPU is thrown") {
  EmulatedAccelerator accelerator;
  Rig rig({.frequencies = 1, .imaging = {.device = Device::kCuda, .grid = 32}});
  const auto pipeline = rig.pipeline();
  accelerator.fail_after(0);
  CHECK_THROWS_AS(pipeline->image(rig.measure({})), std::runtime_error);
}

}  // namespace eit
