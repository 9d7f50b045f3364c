#pragma once

#include "protocol/types/imaging.h"

namespace eit {

/// Whether this build has CUDA and a GPU answers.
bool cuda_usable();

/// kCpu or kCuda; kAuto gives kCuda if that is usable. Throws InputError if the settings ask for CUDA and it is not.
Device choose_device(const Imaging& imaging);

/// What the fused executor is to run at once.
struct FusedWorkload {
  int frequency_count;
  int grid_size;
  int well_count;

  auto operator<=>(const FusedWorkload&) const = default;
};

/// kCuda if that is usable and has the higher throughput, and otherwise kCpu. Each workload is measured once in a
/// process. Any thread may call.
Device find_faster_device(const FusedWorkload& workload);

}  // namespace eit
