#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "recon/nn/redn/model.h"

namespace eit::redn {

/// The layers of a design, without their weights. For the .cpp files of this folder alone, since it needs LibTorch.
class Network {
 public:
  /// A convolution's weights, [output, tap * input], or its biases, [output, 1].
  struct Parameter {
    std::int64_t rows;
    std::int64_t columns;
    double spread;  ///< The standard deviation to start with.
    bool hidden;    ///< Weights that lead to features, and not to an image.
  };

  struct Output {
    at::Tensor image;  ///< [example, voxel], before any cut at zero.
    at::Tensor prior;  ///< [example, 1, depth, row, column]: logits on a coarse grid. Only MAP-REDN has it.
  };

  explicit Network(const Design& design);

  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] std::int64_t weight_count() const;

  /// A view of each parameter in a vector of them all. Throws InputError if its length is wrong.
  [[nodiscard]] std::vector<at::Tensor> split(const at::Tensor& all) const;

  /// `inputs` is [example, input * voxel], of the weights' type and device.
  [[nodiscard]] Output run(const std::vector<at::Tensor>& weights, const at::Tensor& inputs) const;

  /// What the prior should be for these targets: 1 wherever they hold something.
  [[nodiscard]] at::Tensor support(const at::Tensor& targets) const;

 private:
  Design design_;
  std::vector<Parameter> parameters_;
};

}  // namespace eit::redn
