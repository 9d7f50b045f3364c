#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

#include "recon/nn/fused/accelerator.h"

namespace eit {

/// While it exists, Device::kCuda runs the fused executor's batches on the CPU. It must outlive their fitters.
class EmulatedAccelerator {
 public:
  static constexpr const char* kErrorText = "CUDA error: injected by a test";

  /// Called before each launch, with the number of active wells. If it returns false, the kernels are skipped.
  using LaunchHook = std::function<bool(std::size_t)>;

  explicit EmulatedAccelerator(LaunchHook launch_hook = {});
  ~EmulatedAccelerator();

  /// After that many more transfers and launches, every one throws, as after a sticky CUDA error.
  void fail_after(std::int64_t call_count) { remaining_call_count_ = call_count; }

 private:
  class WellBackend;
  class WellBatch;

  void count_call();

  LaunchHook launch_hook_;
  std::atomic<std::int64_t> remaining_call_count_ = std::numeric_limits<std::int64_t>::max();
  fused::BatchFactory previous_factory_;
};

}  // namespace eit
