#include "recon/nn/device.h"

#include <exception>
#include <map>
#include <mutex>

#include "protocol/util/error.h"
#include "recon/nn/fused/accelerator.h"
#include "recon/nn/fused/throughput.h"

namespace eit {

#ifdef EIT_CUDA
constexpr bool kBuiltWithCuda = true;
#else
constexpr bool kBuiltWithCuda = false;
#endif

bool cuda_usable() { return fused::has_accelerator(); }

Device choose_device(const Imaging& imaging) {
  if (imaging.device == Device::kCuda && !cuda_usable()) {
    throw InputError(kBuiltWithCuda ? "the device is set to cuda, but no GPU answers; check the driver with "
                                      "nvidia-smi, or set imaging.device to auto"
                                    : "the device is set to cuda, but this build has no CUDA; build with "
                                      "`./run --cuda build`, or set imaging.device to auto");
  }
  return imaging.device != Device::kCpu && cuda_usable() ? Device::kCuda : Device::kCpu;
}

Device find_faster_device(const FusedWorkload& workload) {
  if (!cuda_usable()) return Device::kCpu;
  static std::mutex mutex;
  static std::map<FusedWorkload, Device> choices;
  const std::scoped_lock lock(mutex);
  const auto [choice, is_new] = choices.try_emplace(workload, Device::kCpu);
  if (!is_new) return choice->second;
  const MbaNet net(live_design(workload.frequency_count, workload.grid_size));
  const auto measure = [&](Device device) { return fused::measure_throughput(net, workload.well_count, device); };
  try {
    if (measure(Device::kCuda) > measure(Device::kCpu)) choice->second = Device::kCuda;
  } catch (const std::exception&) {
    return Device::kCpu;  // The GPU cannot run this workload, for lack of memory, say.
  }
  return choice->second;
}

}  // namespace eit
