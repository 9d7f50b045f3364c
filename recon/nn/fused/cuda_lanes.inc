// What layers.inc and iteration.inc need of a GPU: a thread per pixel, and a kernel per loop. The kernels are only ever
// recorded into a CUDA graph, whose side branches compute weight gradients while the backward pass goes on.
// The z axis of every grid is the well.

#define EIT_LAMBDA __device__
#define EIT_INLINE __device__ __forceinline__
#define EIT_UNROLL _Pragma("unroll")

using Lanes = float;

struct Pair {
  Lanes even;
  Lanes odd;
};

EIT_INLINE Lanes load(const float* at) { return *at; }
EIT_INLINE void store(float* at, Lanes x) { *at = x; }
EIT_INLINE void add_to(float* at, Lanes x) { *at += x; }
EIT_INLINE Lanes splat(float x) { return x; }
EIT_INLINE Lanes choose(bool test, Lanes yes, Lanes no) { return test ? yes : no; }
EIT_INLINE Lanes maximum(Lanes a, Lanes b) { return fmaxf(a, b); }
EIT_INLINE Lanes exponential(Lanes x) { return __expf(x); }
EIT_INLINE Lanes inverse_root(Lanes x) { return rsqrtf(x); }

EIT_INLINE Pair load_pair(const float* plane, int size, int i) {
  return {plane[block_at(size, i)], plane[block_at(size, i) + 1]};
}

EIT_INLINE void store_pair(float* plane, int size, int i, Pair x) {
  plane[block_at(size, i)] = x.even;
  plane[block_at(size, i) + 1] = x.odd;
}

/// One well's kernel bodies for one pass, in device memory. A body is a closure over that well's pointers, and has the
/// same offset in every well.
using WellArguments = const std::byte*;

/// The pass that this thread is recording. With no stream, only its arguments are collected.
struct Recording {
  cudaStream_t current = nullptr;
  std::span<const Stream> sides;
  cudaEvent_t event = nullptr;
  bool overlap = false;                  ///< A kernel may be set up while the one before it still runs.
  const WellArguments* slots = nullptr;  ///< The active mask, in device memory: null in a slot without a well.
  unsigned slot_count = 0;
  std::size_t used = 0;
  std::vector<std::byte> arguments;

  void order(cudaStream_t before, cudaStream_t after) const {
    check(cudaEventRecord(event, before));
    check(cudaStreamWaitEvent(after, event));
  }
};

thread_local Recording* recording = nullptr;

template <typename Work>
void aside(Work work) {
  const cudaStream_t main = recording->current;
  if (main == nullptr) return work();
  recording->current = recording->sides[recording->used++ % recording->sides.size()].get();
  recording->order(main, recording->current);
  work();
  recording->current = main;
}

void rejoin() {
  for (const Stream& side : recording->sides.first(std::min(recording->used, recording->sides.size()))) {
    recording->order(side.get(), recording->current);
  }
  recording->used = 0;
}

template <typename Body>
__global__ void kernel(const WellArguments* slots, std::size_t offset) {
  // No kernel writes these, so they are read while the preceding one runs.
  const WellArguments arguments = slots[blockIdx.z];
  if (arguments == nullptr) return;
  const Body body = *reinterpret_cast<const Body*>(arguments + offset);
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  body();
}

/// `blocks` is one well's grid, in x and y.
template <typename Body>
void launch(dim3 blocks, dim3 threads, Body body) {
  constexpr std::size_t kAlignment = alignof(std::max_align_t);
  const std::size_t offset = recording->arguments.size();
  recording->arguments.resize(offset + (sizeof(Body) + kAlignment - 1) / kAlignment * kAlignment);
  std::memcpy(&recording->arguments[offset], static_cast<const void*>(&body), sizeof(Body));
  if (recording->current == nullptr) return;

  blocks.z = recording->slot_count;
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks, threads, 0, recording->current, &overlap, recording->overlap ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel<Body>, recording->slots, offset));
}

constexpr int kWarp = 32;

template <typename Body>
void each(int rows, int n, Body body) {
  constexpr int kThreads = 128;
  launch(dim3((n + kThreads - 1) / kThreads, rows), kThreads, [=] EIT_LAMBDA {
    const int i = blockIdx.x * kThreads + threadIdx.x;
    if (i < n) body(blockIdx.y, i);
  });
}

template <typename Body>
void each_one(int n, Body body) {
  each(1, n, [=] EIT_LAMBDA(int, int i) { body(i); });
}

/// A block per row. The order of the additions is fixed, so results repeat.
template <typename Term, typename Done>
void sum(int rows, int n, Term term, Done done) {
  launch(rows, std::clamp(n / 4, kWarp, 512), [=] EIT_LAMBDA {
    __shared__ float totals[kWarp];
    float total = 0;
#pragma unroll 4
    for (int i = threadIdx.x; i < n; i += blockDim.x) total += term(blockIdx.x, i);
    for (int reach = kWarp / 2; reach > 0; reach /= 2) total += __shfl_down_sync(~0U, total, reach);
    if (threadIdx.x % kWarp == 0) totals[threadIdx.x / kWarp] = total;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) total += totals[warp];
    done(blockIdx.x, total);
  });
}

/// Pixel i's neighbour at a 3 x 3 tap, or 0 beyond the plane.
EIT_INLINE float neighbour(const Filter& f, const float* plane, int tap, int i) {
  const int down = (tap / 3 - 1) * f.dilation, right = (tap % 3 - 1) * f.dilation, at = i + down * f.size + right;
  const bool inside = unsigned((i & (f.size - 1)) + right) < unsigned(f.size) && unsigned(at) < unsigned(f.pixels);
  return inside ? plane[at] : 0;
}

/// The planes are too small to hide memory's latency, so each source plane gets a warp of its own.
template <bool kBack>
void convolve(const Filter& f, const float* from, const float* weights, const float* bias, float* to) {
  constexpr int kMaxWarps = 16;
  const int sources = kBack ? f.outputs : f.inputs, targets = kBack ? f.inputs : f.outputs;
  launch(dim3(f.pixels / kWarp, f.branches * targets), dim3(kWarp, std::min(sources, kMaxWarps)), [=] EIT_LAMBDA {
    __shared__ float totals[kMaxWarps][kWarp];
    const int i = blockIdx.x * kWarp + threadIdx.x, plane = blockIdx.y;
    const int branch = plane / targets, target = plane % targets;
    float total = 0;
    if (threadIdx.y == 0) total = kBack ? to[plane * f.pixels + i] : bias != nullptr ? bias[plane] : 0;
#pragma unroll 4
    for (int source = threadIdx.y; source < sources; source += blockDim.y) {
      const float* x = from + (branch * sources + source) * f.pixels;
      const int output = kBack ? source : target, input = kBack ? target : source;
      const float* w = weights + (branch * f.outputs + output) * f.taps * f.inputs + input;
      if (f.taps == 1) {
        total += *w * x[i];
      } else {
#pragma unroll
        for (int tap = 0; tap < 9; ++tap) total += w[(kBack ? 8 - tap : tap) * f.inputs] * neighbour(f, x, tap, i);
      }
    }
    totals[threadIdx.y][threadIdx.x] = total;
    __syncthreads();
    if (threadIdx.y != 0) return;
    for (unsigned warp = 1; warp < blockDim.y; ++warp) total += totals[warp][threadIdx.x];
    to[plane * f.pixels + i] = total;
  });
}

void correlate(const Filter& f, const float* x, const float* y_gradient, float* gradient) {
  sum(
      f.branches * f.outputs * f.taps * f.inputs, f.pixels,
      [=] EIT_LAMBDA(int k, int i) {
        const int plane = k / (f.taps * f.inputs), tap = f.taps == 1 ? 4 : k / f.inputs % 9;
        const float* input = x + (plane / f.outputs * f.inputs + k % f.inputs) * f.pixels;
        return y_gradient[plane * f.pixels + i] * neighbour(f, input, tap, i);
      },
      [=] EIT_LAMBDA(int k, float total) { gradient[k] = total; });
}
