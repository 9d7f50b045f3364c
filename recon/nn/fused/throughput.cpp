#include "recon/nn/fused/throughput.h"

#include <algorithm>
#include <barrier>
#include <chrono>
#include <future>
#include <thread>
#include <vector>

#include "recon/nn/fused/fitter.h"

namespace eit::fused {
namespace {

constexpr int kTypicalModeCount = 112;  // Of 16 electrodes.
constexpr int kRoundCount = 4;
constexpr int kFrameSetsPerRound = 6;  // The branches step once in each, as in `live`.
constexpr Controls kTrialControls{.rate = 1e-4F,
                                  .adam_beta1 = 0.9F,
                                  .adam_beta2 = 0.9F,
                                  .edge_knee = 1,
                                  .edge_softness = 1,
                                  .area_knee = 1,
                                  .area_softness = 1};

}  // namespace

double measure_throughput(const MbaNet& net, int well_count, Device device) {
  using Clock = std::chrono::steady_clock;
  const int core_count = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  const int thread_count = device == Device::kCpu ? std::min(well_count, core_count) : well_count;
  const Shape image = net.graph.shape(net.graph.output());
  const std::vector<float> parameters = net.graph.starting_parameters(1);
  const std::vector<float> guide = uniform_noise(net.graph.shape(net.guide), 1);
  const std::vector<float> data = uniform_noise({image.channels, 2 * kTypicalModeCount + 1, 1}, 1);

  Clock::duration shortest_round = Clock::duration::max();
  Clock::time_point round_start = Clock::now();
  std::barrier round_end(thread_count, [&]() noexcept {
    shortest_round = std::min(shortest_round, Clock::now() - round_start);
    round_start = Clock::now();
  });
  const auto run_well = [&] {
    try {
      Fitter fitter(net.graph, kTypicalModeCount, device);
      fitter.reset(parameters);
      std::vector<float> output(image.count());
      for (int count = 1; count <= kRoundCount * kFrameSetsPerRound; ++count) {
        fitter.set_input(net.guide, guide);
        fitter.set_data(data);
        fitter.iterate(kTrialControls, count % kFrameSetsPerRound == 0);
        fitter.read_output(output);
        if (count % kFrameSetsPerRound == 0) round_end.arrive_and_wait();
      }
    } catch (...) {
      round_end.arrive_and_drop();
      throw;
    }
  };
  std::vector<std::future<void>> wells(thread_count);
  for (std::future<void>& well : wells) well = std::async(std::launch::async, run_well);
  for (std::future<void>& well : wells) well.get();
  return thread_count * kFrameSetsPerRound / std::chrono::duration<double>(shortest_round).count();
}

}  // namespace eit::fused
