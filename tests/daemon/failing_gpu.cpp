// Linked with the daemon's own objects: its GPU is emulated, and fails once the file $GPU_FAULT_FILE exists.

#include <cstdlib>
#include <filesystem>

#include "tests/recon/emulated_accelerator.h"

namespace {

eit::EmulatedAccelerator accelerator([](std::size_t /*active_well_count*/) {
  if (std::filesystem::exists(std::getenv("GPU_FAULT_FILE"))) accelerator.fail_after(0);
  return true;
});

}  // namespace
