#include <cuda_bf16.h>

#include "recon/nn/graph.h"
#include "recon/nn/torch/batched_kernels.h"

namespace eit::batched {
namespace {

constexpr int kWarp = 32;
constexpr int kWarps = 8;

/// Consecutive channels, moved in one access.
template <typename T, int kCount>
struct alignas(sizeof(T) * kCount) Pack {
  using Number = T;
  static constexpr int kSize = kCount;
  T values[kCount];
};

template <typename Work>
void with_type(Launch launch, Work work) {
  launch.bfloat16 ? work(__nv_bfloat16{}) : work(float{});
}

template <typename Work>
void with_pack(Launch launch, int channels, Work work) {
  with_type(launch, [&]<typename T>(T) {
    using Wide = Pack<T, 16 / sizeof(T)>;
    channels % Wide::kSize == 0 ? work(Wide{}) : work(Pack<T, 1>{});
  });
}

int blocks_for(int threads) { return (threads + kWarp * kWarps - 1) / (kWarp * kWarps); }

template <typename P>
__global__ void gather_kernel(Windows w, const P* image, P* patches, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const int packs = w.channels / P::kSize, across = w.size / w.stride;
  const int tap = i / packs % 9, pixel = i / packs / 9, branch = pixel / across / across;
  const int row = pixel / across % across * w.stride + (tap / 3 - 1) * w.dilation;
  const int column = pixel % across * w.stride + (tap % 3 - 1) * w.dilation;
  P value{};
  if (row >= 0 && row < w.size && column >= 0 && column < w.size) {
    value = image[((branch * w.size + row) * w.size + column) * packs + i % packs];
  }
  patches[i] = value;
}

template <typename P>
__global__ void scatter_kernel(Windows w, const P* patches, P* image, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const int packs = w.channels / P::kSize, across = w.size / w.stride;
  const int pixel = i / packs, branch = pixel / w.size / w.size;
  float totals[P::kSize] = {};
#pragma unroll
  for (int tap = 0; tap < 9; ++tap) {
    const int row = pixel / w.size % w.size - (tap / 3 - 1) * w.dilation;
    const int column = pixel % w.size - (tap % 3 - 1) * w.dilation;
    if (row < 0 || row >= w.size || column < 0 || column >= w.size || row % w.stride != 0 || column % w.stride != 0) {
      continue;
    }
    const int window = (branch * across + row / w.stride) * across + column / w.stride;
    const P patch = patches[(window * 9 + tap) * packs + i % packs];
    for (int k = 0; k < P::kSize; ++k) totals[k] += static_cast<float>(patch.values[k]);
  }
  P total;
  for (int k = 0; k < P::kSize; ++k) total.values[k] = static_cast<typename P::Number>(totals[k]);
  image[i] = total;
}

__device__ float warp_sum(float x) {
  for (int reach = kWarp / 2; reach > 0; reach /= 2) x += __shfl_xor_sync(~0U, x, reach);
  return x;
}

template <typename T>
__device__ float read(const void* array, int i) {
  return static_cast<float>(static_cast<const T*>(array)[i]);
}

/// One value of a norm: normalised, and what becomes of it.
template <typename T>
struct NormValue {
  __device__ NormValue(const Norm& n, int row, int channel, float mean, float scale)
      : normal((read<T>(n.x, row * n.channels + channel) - mean) * scale),
        gain(read<T>(n.gain, row / n.pixels * n.channels + channel)),
        linear(normal * gain + read<T>(n.bias, row / n.pixels * n.channels + channel)),
        slope(n.activate && linear <= 0 ? kLeakySlope : 1) {}

  float normal;
  float gain;
  float linear;
  float slope;
};

/// A warp per pixel.
template <typename T>
__global__ void norm_forward_kernel(Norm n, T* y) {
  const int row = blockIdx.x * kWarps + threadIdx.y, first = row * n.channels;
  if (row >= n.branches * n.pixels) return;
  float mean = 0, variance = 0;
  for (int c = threadIdx.x; c < n.channels; c += kWarp) mean += read<T>(n.x, first + c);
  mean = warp_sum(mean) / n.channels;
  for (int c = threadIdx.x; c < n.channels; c += kWarp) {
    const float centred = read<T>(n.x, first + c) - mean;
    variance += centred * centred;
  }
  const float scale = rsqrtf(warp_sum(variance) / n.channels + kNormEpsilon);
  if (threadIdx.x < 2) n.moments[2 * row + threadIdx.x] = threadIdx.x == 0 ? mean : scale;
  for (int c = threadIdx.x; c < n.channels; c += kWarp) {
    const NormValue<T> value(n, row, c, mean, scale);
    y[first + c] = static_cast<T>(value.linear * value.slope);
  }
}

template <typename T>
__global__ void norm_backward_kernel(Norm n, const void* y_gradient, T* x_gradient) {
  const int row = blockIdx.x * kWarps + threadIdx.y, first = row * n.channels;
  if (row >= n.branches * n.pixels) return;
  const float mean = n.moments[2 * row], scale = n.moments[2 * row + 1];
  float total = 0, along = 0;
  for (int c = threadIdx.x; c < n.channels; c += kWarp) {
    const NormValue<T> value(n, row, c, mean, scale);
    const float gradient = read<T>(y_gradient, first + c) * value.slope * value.gain;
    total += gradient;
    along += gradient * value.normal;
  }
  total = warp_sum(total) / n.channels;
  along = warp_sum(along) / n.channels;
  for (int c = threadIdx.x; c < n.channels; c += kWarp) {
    const NormValue<T> value(n, row, c, mean, scale);
    const float gradient = read<T>(y_gradient, first + c) * value.slope * value.gain;
    x_gradient[first + c] = static_cast<T>((gradient - total - along * value.normal) * scale);
  }
}

/// A block per 32 channels, part and branch.
template <typename T>
__global__ void norm_weights_kernel(Norm n, const void* y_gradient, T* parts) {
  __shared__ float totals[2][kWarps][kWarp];
  const int channel = blockIdx.x * kWarp + threadIdx.x, part = blockIdx.y, branch = blockIdx.z;
  float gain = 0, bias = 0;
  if (channel < n.channels) {
#pragma unroll 4
    for (int pixel = part * kWarps + threadIdx.y; pixel < n.pixels; pixel += kNormParts * kWarps) {
      const int row = branch * n.pixels + pixel;
      const NormValue<T> value(n, row, channel, n.moments[2 * row], n.moments[2 * row + 1]);
      const float gradient = read<T>(y_gradient, row * n.channels + channel) * value.slope;
      gain += gradient * value.normal;
      bias += gradient;
    }
  }
  totals[0][threadIdx.y][threadIdx.x] = gain;
  totals[1][threadIdx.y][threadIdx.x] = bias;
  __syncthreads();
  if (threadIdx.y >= 2 || channel >= n.channels) return;
  float total = 0;
  for (int warp = 0; warp < kWarps; ++warp) total += totals[threadIdx.y][warp][threadIdx.x];
  parts[((threadIdx.y * n.branches + branch) * kNormParts + part) * n.channels + channel] = static_cast<T>(total);
}

}  // namespace

void gather(Launch launch, Windows w, const void* image, void* patches) {
  with_pack(launch, w.channels, [&]<typename P>(P) {
    const int count = w.branches * (w.size / w.stride) * (w.size / w.stride) * 9 * (w.channels / P::kSize);
    gather_kernel<<<blocks_for(count), kWarp * kWarps, 0, launch.stream>>>(w, static_cast<const P*>(image),
                                                                           static_cast<P*>(patches), count);
  });
}

void scatter(Launch launch, Windows w, const void* patches, void* image) {
  with_pack(launch, w.channels, [&]<typename P>(P) {
    const int count = w.branches * w.size * w.size * (w.channels / P::kSize);
    scatter_kernel<<<blocks_for(count), kWarp * kWarps, 0, launch.stream>>>(w, static_cast<const P*>(patches),
                                                                            static_cast<P*>(image), count);
  });
}

void norm_forward(Launch launch, Norm n, void* y) {
  with_type(launch, [&]<typename T>(T) {
    const int blocks = blocks_for(n.branches * n.pixels * kWarp);
    norm_forward_kernel<<<blocks, dim3(kWarp, kWarps), 0, launch.stream>>>(n, static_cast<T*>(y));
  });
}

void norm_backward(Launch launch, Norm n, const void* y_gradient, void* x_gradient, void* parts) {
  with_type(launch, [&]<typename T>(T) {
    const int blocks = blocks_for(n.branches * n.pixels * kWarp);
    const dim3 threads(kWarp, kWarps), columns((n.channels + kWarp - 1) / kWarp, kNormParts, n.branches);
    norm_backward_kernel<<<blocks, threads, 0, launch.stream>>>(n, y_gradient, static_cast<T*>(x_gradient));
    norm_weights_kernel<<<columns, threads, 0, launch.stream>>>(n, y_gradient, static_cast<T*>(parts));
  });
}

}  // namespace eit::batched
