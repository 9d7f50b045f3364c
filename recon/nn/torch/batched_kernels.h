#pragma once

#include <cuda_runtime_api.h>

/// What batched.cpp needs besides matrix products. Arrays are dense, with channels last, in the GPU's memory.
namespace eit::batched {

struct Launch {
  cudaStream_t stream;
  bool bfloat16;  ///< Else float32.
};

/// A padded 3 x 3 window over [branch, size, size, channel].
struct Windows {
  int branches;
  int size;
  int channels;
  int stride;
  int dilation;
};

/// Copies each window to a row of `patches`: [branch, output pixel, tap, channel].
void gather(Launch launch, Windows windows, const void* image, void* patches);

/// The adjoint of `gather`.
void scatter(Launch launch, Windows windows, const void* patches, void* image);

/// A norm's arrays: `x` is [branch, pixel, channel], `gain` and `bias` [branch, channel].
struct Norm {
  int branches;
  int pixels;
  int channels;
  bool activate;
  const void* x;
  const void* gain;
  const void* bias;
  float* moments;  ///< [branch, pixel, 2]: the mean and the inverse deviation.
};

/// The weights' gradients come in this many parts, to be summed.
inline constexpr int kNormParts = 32;

void norm_forward(Launch launch, Norm norm, void* y);

/// `parts` is [gain or bias, branch, part, channel].
void norm_backward(Launch launch, Norm norm, const void* y_gradient, void* x_gradient, void* parts);

}  // namespace eit::batched
