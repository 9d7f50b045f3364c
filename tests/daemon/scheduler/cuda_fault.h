#pragma once

namespace eit {

/// Runs a kernel that traps, after which every CUDA call of this process fails. Exists only in a build with CUDA.
void inject_cuda_fault();

}  // namespace eit
