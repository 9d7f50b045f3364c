// Preloaded into a program, this keeps Highway's kernels from using anything wider than AVX2.

#include <hwy/targets.h>

namespace {

/// The better a target, the lower its bit.
[[gnu::constructor]] void disable_avx512() { hwy::DisableTargets(HWY_AVX2 - 1); }

}  // namespace
