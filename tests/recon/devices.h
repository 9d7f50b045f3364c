#pragma once

#include <vector>

#include "recon/nn/device.h"

namespace eit {

/// The CPU, and the GPU if there is one: tests run on each.
inline std::vector<Device> usable_devices() {
  return cuda_usable() ? std::vector{Device::kCpu, Device::kCuda} : std::vector{Device::kCpu};
}

}  // namespace eit
