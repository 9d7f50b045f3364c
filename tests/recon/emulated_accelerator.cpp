#include "tests/recon/emulated_accelerator.h"

#include <memory>
#include <span>
#include <stdexcept>
#include <utility>

namespace eit {

class EmulatedAccelerator::WellBackend final : public fused::Backend {
 public:
  WellBackend(EmulatedAccelerator& device, fused::Batch& batch) : device_(device), batch_(batch) {}

  float* allocate(std::size_t count) override { return access_device().allocate(count); }
  void clear(float* memory, std::size_t count) override { access_device().clear(memory, count); }
  void upload(float* memory, std::span<const float> values) override { access_device().upload(memory, values); }
  void download(const float* memory, std::span<float> values) override { access_device().download(memory, values); }
  void load(const fused::Program& program) override { cpu_->load(program); }
  void forward(int first) override { batch_.run_pass(*this, {.first_layer = first}); }
  void iterate(int first) override { batch_.run_pass(*this, {.is_iteration = true, .first_layer = first}); }

  void run_kernels(fused::Pass pass) {
    pass.is_iteration ? cpu_->iterate(pass.first_layer) : cpu_->forward(pass.first_layer);
  }

 private:
  fused::Backend& access_device() {
    device_.count_call();
    return *cpu_;
  }

  EmulatedAccelerator& device_;
  fused::Batch& batch_;
  std::unique_ptr<fused::Backend> cpu_ = fused::make_cpu_backend();
};

class EmulatedAccelerator::WellBatch final : public fused::Batch {
 public:
  explicit WellBatch(EmulatedAccelerator& device) : device_(device) {}

  std::unique_ptr<fused::Backend> make_backend() override { return std::make_unique<WellBackend>(device_, *this); }

 private:
  void launch_pass(fused::Pass pass, std::span<fused::Backend* const> active_wells) override {
    device_.count_call();
    if (device_.launch_hook_ && !device_.launch_hook_(active_wells.size())) return;
    for (fused::Backend* well : active_wells) static_cast<WellBackend*>(well)->run_kernels(pass);
  }

  EmulatedAccelerator& device_;
};

EmulatedAccelerator::EmulatedAccelerator(LaunchHook launch_hook)
    : launch_hook_(std::move(launch_hook)),
      previous_factory_(fused::exchange_batch_factory([this] { return std::make_unique<WellBatch>(*this); })) {}

EmulatedAccelerator::~EmulatedAccelerator() { fused::exchange_batch_factory(previous_factory_); }

void EmulatedAccelerator::count_call() {
  if (--remaining_call_count_ < 0) throw std::runtime_error(kErrorText);
}

}  // namespace eit
