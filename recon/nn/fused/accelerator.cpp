#include "recon/nn/fused/accelerator.h"

#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace eit::fused {
namespace {

BatchFactory find_cuda_factory() {
#ifdef EIT_CUDA
  if (has_cuda_device()) return make_cuda_batch;
#endif
  return {};
}

/// All that determines the kernels and their grids.
std::vector<int> make_shape_key(const Graph& graph, int mode_count) {
  std::vector<int> key{mode_count};
  for (const Node& node : graph.nodes()) {
    key.insert(key.end(), {std::to_underlying(node.op), node.shape.branches, node.shape.channels, node.shape.size,
                           node.x, node.other, node.conv.kernel, static_cast<int>(node.bias.count)});
  }
  return key;
}

struct BatchRegistry {
  std::mutex mutex;
  BatchFactory factory = find_cuda_factory();
  std::map<std::vector<int>, std::weak_ptr<Batch>> batches;
};

BatchRegistry& get_registry() {
  static BatchRegistry registry;
  return registry;
}

}  // namespace

bool has_accelerator() {
  BatchRegistry& registry = get_registry();
  const std::scoped_lock lock(registry.mutex);
  return static_cast<bool>(registry.factory);
}

std::shared_ptr<Batch> get_shared_batch(const Graph& graph, int mode_count) {
  BatchRegistry& registry = get_registry();
  const std::scoped_lock lock(registry.mutex);
  if (!registry.factory) return nullptr;
  std::weak_ptr<Batch>& entry = registry.batches[make_shape_key(graph, mode_count)];
  std::shared_ptr<Batch> batch = entry.lock();
  if (!batch) entry = batch = registry.factory();
  return batch;
}

BatchFactory exchange_batch_factory(BatchFactory factory) {
  BatchRegistry& registry = get_registry();
  const std::scoped_lock lock(registry.mutex);
  registry.batches.clear();
  return std::exchange(registry.factory, std::move(factory));
}

}  // namespace eit::fused
