#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "recon/nn/fused/batch.h"

namespace eit::fused {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA error: ") + cudaGetErrorString(status));
}

#include "recon/nn/fused/cuda_handles.inc"

#include "recon/nn/fused/cuda_lanes.inc"

#include "recon/nn/fused/iteration.inc"

struct EmptyBody {
  __device__ void operator()() const {}
};

void record_pass(const Program& program, Pass pass, Recording& state) {
  recording = &state;
  pass.is_iteration ? run_iteration(program, pass.first_layer) : run_forward(program, pass.first_layer);
  recording = nullptr;
}

/// One well's memory. Its transfers have a stream of their own, so they overlap with the other wells' kernels.
class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(Batch& batch) : batch_(batch) {}
  ~CudaBackend() override { cudaStreamSynchronize(stream_.get()); }

  float* allocate(std::size_t count) override {
    memory_ = allocate_on_device<float>(count);
    clear(memory_.get(), count);
    return memory_.get();
  }

  void clear(float* memory, std::size_t count) override {
    check(cudaMemsetAsync(memory, 0, count * sizeof(float), stream_.get()));
  }

  void upload(float* memory, std::span<const float> values) override {
    upload_bytes(reinterpret_cast<std::byte*>(memory), std::as_bytes(values));
  }

  void download(const float* memory, std::span<float> values) override {
    for (std::size_t offset = 0; offset < values.size_bytes(); offset += kStagingBytes) {
      const std::size_t size = std::min(kStagingBytes, values.size_bytes() - offset);
      std::byte* pinned = reserve_staging(size);
      check(cudaMemcpyAsync(pinned, memory + offset / sizeof(float), size, cudaMemcpyDeviceToHost, stream_.get()));
      wait_for_transfers();
      std::memcpy(values.data() + offset / sizeof(float), pinned, size);
    }
  }

  void load(const Program& program) override { program_ = &program; }
  void forward(int first) override { run_pass({.first_layer = first}); }
  void iterate(int first) override { run_pass({.is_iteration = true, .first_layer = first}); }

  [[nodiscard]] const Program& get_program() const { return *program_; }
  [[nodiscard]] WellArguments get_arguments(Pass pass) const { return arguments_.at(pass).get(); }

 private:
  static constexpr std::size_t kStagingBytes = 1 << 18;

  void run_pass(Pass pass) {
    if (!arguments_.contains(pass)) {
      Recording state;
      record_pass(*program_, pass, state);
      DeviceArray<std::byte> arguments = allocate_on_device<std::byte>(state.arguments.size());
      upload_bytes(arguments.get(), state.arguments);
      arguments_.emplace(pass, std::move(arguments));
    }
    wait_for_transfers();
    batch_.run_pass(*this, pass);
  }

  void upload_bytes(std::byte* memory, std::span<const std::byte> bytes) {
    for (std::size_t offset = 0; offset < bytes.size(); offset += kStagingBytes) {
      const std::size_t size = std::min(kStagingBytes, bytes.size() - offset);
      std::byte* pinned = reserve_staging(size);
      std::memcpy(pinned, bytes.data() + offset, size);
      check(cudaMemcpyAsync(memory + offset, pinned, size, cudaMemcpyHostToDevice, stream_.get()));
    }
  }

  void wait_for_transfers() {
    check(cudaStreamSynchronize(stream_.get()));
    staged_bytes_ = 0;
  }

  /// Pinned memory that no queued copy still uses.
  std::byte* reserve_staging(std::size_t size) {
    if (staged_bytes_ + size > kStagingBytes) wait_for_transfers();
    return staging_.get() + std::exchange(staged_bytes_, staged_bytes_ + size);
  }

  Batch& batch_;
  Stream stream_ = create_stream();
  PinnedArray<std::byte> staging_ = allocate_pinned<std::byte>(kStagingBytes);
  std::size_t staged_bytes_ = 0;
  DeviceArray<float> memory_;
  const Program* program_ = nullptr;
  std::map<Pass, DeviceArray<std::byte>> arguments_;
};

/// One CUDA graph runs a pass on all active wells. There is a graph for each power of two of them, so that the cost
/// follows their number.
class CudaBatch final : public Batch {
 public:
  CudaBatch() { std::ranges::generate(side_streams_, create_stream); }

  std::unique_ptr<Backend> make_backend() override { return std::make_unique<CudaBackend>(*this); }

 private:
  static constexpr std::size_t kSideStreamCount = 4;

  void launch_pass(Pass pass, std::span<Backend* const> active_wells) override {
    const auto get_well = [&](std::size_t index) { return static_cast<const CudaBackend*>(active_wells[index]); };
    const unsigned slot_count = std::bit_ceil(active_wells.size());
    GraphExec& graph = graphs_[{pass, slot_count}];
    if (!graph) graph = capture_graph(get_well(0)->get_program(), pass, slot_count);
    for (std::size_t index = 0; index < slot_count; ++index) {
      host_slots_.get()[index] = index < active_wells.size() ? get_well(index)->get_arguments(pass) : nullptr;
    }
    check(cudaMemcpyAsync(slots_.get(), host_slots_.get(), slot_count * sizeof(WellArguments), cudaMemcpyHostToDevice,
                          stream_.get()));
    check(cudaGraphLaunch(graph.get(), stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
  }

  /// The graph depends on the shape of `program` alone.
  GraphExec capture_graph(const Program& program, Pass pass, unsigned slot_count) {
    // Overlap is safe only if the kernel that will run was compiled with the wait in it.
    cudaFuncAttributes compiled{};
    check(cudaFuncGetAttributes(&compiled, kernel<EmptyBody>));
    Recording state{stream_.get(), side_streams_, event_.get(), compiled.ptxVersion >= 90, slots_.get(), slot_count};
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal));
    record_pass(program, pass, state);
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream_.get(), &graph));
    const Owned<cudaGraph_t, cudaGraphDestroy> owned(graph);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph));
    return GraphExec(executable);
  }

  Stream stream_ = create_stream();
  std::array<Stream, kSideStreamCount> side_streams_;
  Event event_ = create_event();
  PinnedArray<WellArguments> host_slots_ = allocate_pinned<WellArguments>(kMaxActiveWells);
  DeviceArray<WellArguments> slots_ = allocate_on_device<WellArguments>(kMaxActiveWells);
  std::map<std::pair<Pass, unsigned>, GraphExec> graphs_;
};

}  // namespace

bool has_cuda_device() {
  int device_count = 0;
  return cudaGetDeviceCount(&device_count) == cudaSuccess && device_count > 0;
}

std::unique_ptr<Batch> make_cuda_batch() { return std::make_unique<CudaBatch>(); }

}  // namespace eit::fused
