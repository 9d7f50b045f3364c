// Owning handles of the CUDA runtime. The including file supplies check(status).

template <auto kRelease>
struct Release {
  void operator()(auto handle) const { kRelease(handle); }
};

template <typename Handle, auto kRelease>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<kRelease>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using GraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
template <typename Element>
using DeviceArray = Owned<Element*, cudaFree>;
template <typename Element>
using PinnedArray = Owned<Element*, cudaFreeHost>;

Stream create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

Event create_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return Event(event);
}

template <typename Element>
DeviceArray<Element> allocate_on_device(std::size_t count) {
  Element* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(Element)));
  return DeviceArray<Element>(memory);
}

template <typename Element>
PinnedArray<Element> allocate_pinned(std::size_t count) {
  Element* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(Element)));
  return PinnedArray<Element>(memory);
}
