#pragma once

#include <ATen/ATen.h>

#include "recon/nn/graph.h"

/// The two layers that have weights, for all branches at once on a GPU. Values are [branch, channel, row, column], and
/// each branch has weights of its own. cuDNN has no fast kernels for such grouped convolutions, nor LibTorch for such
/// norms. Both exist only in a build with CUDA, take float32 or bfloat16, and work with autograd.
namespace eit::batched {

/// `weights` is [branch, out, tap x in], and `bias` [branch, out] or undefined.
at::Tensor conv(const at::Tensor& x, const at::Tensor& weights, const at::Tensor& bias, const ConvOptions& options);

/// `gain` and `bias` are [branch, channel].
at::Tensor norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias, bool activate);

}  // namespace eit::batched
