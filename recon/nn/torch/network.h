#pragma once

#include <ATen/ATen.h>

#include <span>
#include <vector>

#include "recon/nn/graph.h"

namespace eit {

/// How LibTorch runs a graph. The defaults are plain eager PyTorch in float32.
struct TorchOptions {
  at::Device device = at::kCPU;
  at::ScalarType precision = at::kFloat;  ///< Of the branches. From the merge on it is always float32.
  /// Channels last in memory and, on a GPU, all branches in one batch.
  bool tuned = false;
};

/// Runs any graph with LibTorch's operators and autograd.
class TorchNetwork {
 public:
  TorchNetwork(Graph graph, TorchOptions options);

  /// Both keep the tensors' addresses, so that a captured CUDA graph stays valid.
  void set_parameters(std::span<const float> values);
  void set_input(Value input, std::span<const float> values);

  /// [channel, row, column], float32, with autograd's history.
  at::Tensor forward();

  /// Fills gradient() from a loss that depends on the last forward().
  void backward(const at::Tensor& loss);

  /// Flat, float32, in the graph's order.
  [[nodiscard]] const at::Tensor& parameters() const { return parameters_; }
  [[nodiscard]] const at::Tensor& gradient() const { return gradient_; }

 private:
  /// One tensor for each branch or, batched, one for all.
  using Branches = std::vector<at::Tensor>;

  [[nodiscard]] bool batched(Value value) const {
    return options_.tuned && options_.device.is_cuda() && value < merge_;
  }
  [[nodiscard]] int parts(Value value) const { return batched(value) ? 1 : graph_.shape(value).branches; }
  Branches leaves_of(Value value, const Parameter& parameter, at::IntArrayRef shape);
  [[nodiscard]] at::Tensor run(Value value, int branch, const std::vector<Branches>& values) const;

  Graph graph_;
  TorchOptions options_;
  at::Tensor parameters_;
  at::Tensor gradient_;
  at::Tensor reduced_;  // The parameters in the branches' precision.
  Value merge_ = 0;     // Nodes before this one are in the branches.
  std::vector<Branches> inputs_;
  std::vector<Branches> weights_;
  std::vector<Branches> biases_;
  std::vector<at::Tensor> leaves_;
  std::vector<at::Tensor> leaf_gradients_;  // Flat.
};

}  // namespace eit
