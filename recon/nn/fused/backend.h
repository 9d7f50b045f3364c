#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "recon/nn/fused/program.h"

namespace eit::fused {

/// One well's memory and kernels on one device. Calls take effect in order. One thread at a time may call.
class Backend {
 public:
  virtual ~Backend() = default;

  /// The backend's one block of zeroed memory, which lives as long as it does.
  virtual float* allocate(std::size_t count) = 0;
  virtual void clear(float* memory, std::size_t count) = 0;
  virtual void upload(float* memory, std::span<const float> values) = 0;
  virtual void download(const float* memory, std::span<float> values) = 0;

  /// `program` must outlive the backend's use.
  virtual void load(const Program& program) = 0;
  /// Runs the layers from `first` on. This and `iterate` return when the kernels have finished.
  virtual void forward(int first) = 0;
  /// After a forward pass: the loss's gradient, the backward pass, Adam, and the next forward pass, all for the layers
  /// from `first` on. That is 0 or Program::first_fusion_layer.
  virtual void iterate(int first) = 0;
};

/// Picks its vector instructions at run time.
std::unique_ptr<Backend> make_cpu_backend();

}  // namespace eit::fused
