#include "recon/nn/fused/layout.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

namespace eit::fused {
namespace {

/// Taps read this far past a plane before they are masked.
constexpr std::size_t kMargin = 4096;

/// Hands out consecutive pieces of memory, or with no memory just counts them.
struct Region {
  float* start = nullptr;
  std::size_t used = 0;

  float* take(std::size_t count) {
    const std::size_t offset = std::exchange(used, used + pad_to_lanes(static_cast<int>(count)));
    return start == nullptr ? nullptr : start + offset;
  }
};

std::vector<float> inside_table(int size, int dilation) {
  const auto within = [&](int at, int direction) {
    return at + direction * dilation >= 0 && at + direction * dilation < size;
  };
  std::vector<float> table;
  for (int tap = 0; tap < 9; ++tap) {
    for (int i = 0; i < size * size; ++i) {
      table.push_back(within(i / size, tap / 3 - 1) && within(i % size, tap % 3 - 1) ? 1 : 0);
    }
  }
  return table;
}

struct Planner {
  Region kept;
  Region scratch;
  Region gradients;
  std::map<std::pair<int, int>, float*> tables;
  int first_fusion_layer = 0;
  std::size_t fusion_gradient_count = 0;

  const float* inside(int size, int dilation) {
    const auto [entry, added] = tables.try_emplace({size, dilation});
    if (added) entry->second = kept.take(9 * size * size);
    return entry->second;
  }

  /// An addition's inputs and a merge's input have the same gradient as the result, so they share its memory.
  std::vector<Buffer> buffers(const std::vector<Node>& nodes) {
    std::vector<int> readers(nodes.size());
    for (const Node& node : nodes) {
      if (node.x >= 0) ++readers[node.x];
      if (node.other >= 0) ++readers[node.other];
    }
    std::vector<Buffer> all(nodes.size());
    std::vector<bool> shared(nodes.size());
    for (int k = static_cast<int>(nodes.size()) - 1; k >= 0; --k) {
      const Node& node = nodes[k];
      const auto [branches, channels, size] = node.shape;
      if (node.conv.stride != 1 || (size > 1 && size * size < kMinPixels)) {
        throw std::logic_error("the fused executor takes no strides and no planes under 8 x 8");
      }
      Buffer& y = all[k];
      y = {y.value, y.gradient, branches, channels, size, std::max(size * size, kMinPixels), inside(size, 1)};
      const std::size_t count = branches * channels * y.pixels;
      if (y.value == nullptr || !shared[k]) y.value = (node.op == Op::kInput ? kept : scratch).take(count);
      // The objective writes the output's gradient outright, so that one needs no clearing.
      if (!shared[k] && node.op != Op::kInput) y.gradient = (readers[k] == 0 ? scratch : gradients).take(count);
      if (k == first_fusion_layer) fusion_gradient_count = gradients.used;

      if (node.op != Op::kAdd && node.op != Op::kMerge) continue;
      for (const Value input : {node.x, node.other}) {
        if (input < 0 || nodes[input].op == Op::kInput) continue;
        if (readers[input] != 1) throw std::logic_error("the input of an addition or a merge has another reader");
        shared[input] = true;
        all[input].gradient = y.gradient;
        if (node.op == Op::kMerge) all[input].value = y.value;
      }
    }
    return all;
  }

  Layer layer(const Node& node, const std::vector<Buffer>& all, const Buffer& y, Weights parameters) {
    const auto part = [&](const Parameter& p) {
      if (p.count == 0 || parameters.value == nullptr) return Weights{};
      return Weights{parameters.value + p.offset, parameters.gradient + p.offset};
    };
    Layer l{.op = node.op,
            .x = node.x < 0 ? Buffer{} : all[node.x],
            .other = node.other < 0 ? Buffer{} : all[node.other],
            .y = y,
            .weights = part(node.weights),
            .bias = part(node.bias),
            .activate = node.activate};
    l.filter = {y.branches, l.x.channels, y.channels, y.size, y.pixels};
    if (node.op == Op::kConv && node.conv.kernel == 3) {
      l.filter.taps = 9;
      l.filter.dilation = node.conv.dilation;
      l.filter.inside = inside(y.size, node.conv.dilation);
    }
    if (node.op == Op::kNorm) l.saved = scratch.take(2 * y.branches * y.pixels);
    if (node.op == Op::kAttention) l.saved = scratch.take(3 * y.channels * y.channels);
    return l;
  }

  Objective objective(const Buffer& image, int modes) {
    const int blocks = image.pixels / 4, data = image.channels * modes;
    return {.image = image,
            .projection = {1, modes, image.channels, image.size / 2, blocks},
            .basis = kept.take(modes * blocks),
            .target = kept.take(data),
            .trust = kept.take(data),
            .limit = kept.take(image.channels),
            .penalty_weight = kept.take(image.pixels),
            .blocks = scratch.take(image.channels * blocks),
            .modes = scratch.take(data),
            .edge_gain = scratch.take(image.pixels),
            .area_gain = scratch.take(image.pixels)};
  }

  Program program(const Graph& graph, int modes) {
    Program result{};
    std::size_t branch_count = 0;
    for (std::size_t index = 0, count = 0; const Node& node : graph.nodes()) {
      if (node.op == Op::kInput) {
        first_fusion_layer = static_cast<int>(index);
        branch_count = count;
      }
      count += node.weights.count + node.bias.count;
      ++index;
    }
    const auto take_run = [&] {
      scratch.take(kMaxLanes);
      return scratch.take(graph.parameter_count() + kMaxLanes);
    };
    result.adam = {.parameters = {take_run(), take_run()},
                   .start = take_run(),
                   .first = take_run(),
                   .second = take_run(),
                   .count = static_cast<int>(graph.parameter_count()),
                   .branch_count = static_cast<int>(branch_count)};
    const std::vector<Buffer> all = buffers(graph.nodes());
    for (std::size_t k = 0; k < all.size(); ++k) {
      result.layers.push_back(layer(graph.nodes()[k], all, all[k], result.adam.parameters));
    }
    result.objective = objective(all.back(), modes);
    result.controls = reinterpret_cast<Controls*>(kept.take(sizeof(Controls) / sizeof(float)));
    result.first_fusion_layer = first_fusion_layer;
    result.fusion_gradient_count = static_cast<int>(fusion_gradient_count);
    result.gradients = gradients.start;
    result.gradient_count = static_cast<int>(gradients.used);
    return result;
  }
};

}  // namespace

LaidOut lay_out(const Graph& graph, int modes, Backend& backend) {
  Planner counted;
  counted.program(graph, modes);
  const std::size_t scratch = counted.scratch.used + counted.gradients.used;

  Planner planner;
  planner.kept.start = backend.allocate(counted.kept.used + scratch + 2 * kMargin) + kMargin;
  planner.scratch.start = planner.kept.start + counted.kept.used;
  planner.gradients.start = planner.scratch.start + counted.scratch.used;
  LaidOut result{planner.program(graph, modes), {planner.scratch.start, scratch}};
  for (const auto& [key, memory] : planner.tables) backend.upload(memory, inside_table(key.first, key.second));
  return result;
}

}  // namespace eit::fused
