#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "recon/nn/fused/backend.h"
#include "recon/nn/fused/planes.h"

// Highway compiles this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/nn/fused/cpu_backend.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace eit::fused::HWY_NAMESPACE {
namespace {

#include "recon/nn/fused/cpu_lanes.inc"

#include "recon/nn/fused/cpu_conv.inc"
#include "recon/nn/fused/iteration.inc"

void run_combine(const Filter& f, const float* basis, const float* modes, float* planes) {
  convolve<false>(f, basis, modes, nullptr, planes);
}

}  // namespace
}  // namespace eit::fused::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eit::fused {
namespace {

HWY_EXPORT(run_forward);
HWY_EXPORT(run_iteration);
HWY_EXPORT(run_combine);
HWY_EXPORT(correlate);

/// Momenta decay towards zero for days, and some processors take a hundred cycles over each denormal number.
class NoDenormals {
#if HWY_ARCH_X86
 public:
  NoDenormals() { __builtin_ia32_ldmxcsr(before_ | kFlushAndReadAsZero); }
  ~NoDenormals() { __builtin_ia32_ldmxcsr(before_); }

 private:
  static constexpr unsigned kFlushAndReadAsZero = 0x8040;
  unsigned before_ = __builtin_ia32_stmxcsr();
#endif
};

class CpuBackend final : public Backend {
 public:
  float* allocate(std::size_t count) override {
    memory_.resize(count / kMaxLanes + 1);
    return memory_.front().values;
  }
  void clear(float* memory, std::size_t count) override { std::fill_n(memory, count, 0.0F); }
  void upload(float* memory, std::span<const float> values) override { std::ranges::copy(values, memory); }
  void download(const float* memory, std::span<float> values) override {
    std::copy_n(memory, values.size(), values.begin());
  }

  void load(const Program& program) override { program_ = &program; }
  void forward(int first) override {
    [[maybe_unused]] const NoDenormals scope;
    HWY_DYNAMIC_DISPATCH(run_forward)(*program_, first);
  }
  void iterate(int first) override {
    [[maybe_unused]] const NoDenormals scope;
    HWY_DYNAMIC_DISPATCH(run_iteration)(*program_, first);
  }

 private:
  struct alignas(kMaxLanes * sizeof(float)) Line {
    float values[kMaxLanes];
  };

  std::vector<Line> memory_;
  const Program* program_ = nullptr;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

void project(const Filter& filter, const float* basis, const float* planes, float* modes) {
  HWY_DYNAMIC_DISPATCH(correlate)(filter, basis, planes, modes);
}

void combine(const Filter& filter, const float* basis, const float* modes, float* planes) {
  HWY_DYNAMIC_DISPATCH(run_combine)(filter, basis, modes, planes);
}

}  // namespace eit::fused
#endif
