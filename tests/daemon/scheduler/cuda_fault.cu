#include <cuda_runtime.h>

#include "tests/daemon/scheduler/cuda_fault.h"

namespace eit {
namespace {

__global__ void trap() { __trap(); }

}  // namespace

void inject_cuda_fault() {
  trap<<<1, 1>>>();
  cudaStreamSynchronize(nullptr);
}

}  // namespace eit
