#pragma once

#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <malloc.h>

#include <limits>

/// Getting the most out of LibTorch on a CPU.
namespace eit {

/// Threads that meet at a barrier after every small piece of work take a hundred times as long when the cores are busy.
class OneThread {
 public:
  OneThread() { at::set_num_threads(1); }
  ~OneThread() { at::set_num_threads(before_); }

 private:
  int before_ = at::get_num_threads();
};

inline bool cpu_multiplies_bfloat16() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16") && at::get_cpu_capability() == "AVX512";
#else
  return false;
#endif
}

/// For loops that free and allocate the same megabytes in every iteration, which the kernel would zero anew.
inline void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
}

}  // namespace eit
