#include "recon/nn/mba_net.h"

#include <algorithm>

namespace eit {
namespace {

Value unit(Graph& g, Value x, int channels, ConvOptions options = {}) {
  return g.conv(g.norm(x, true), channels, options);
}

Value residual(Graph& g, Value x, int channels, int stride = 1) {
  const Value main = unit(g, unit(g, x, channels, {.stride = stride}), channels);
  return g.add(main, g.norm(g.conv(x, channels, {.stride = stride})));
}

Value excite(Graph& g, Value x) {
  const int channels = g.shape(x).channels;
  const ConvOptions linear{.kernel = 1, .bias = false};
  const Value squeezed = g.act(g.conv(g.mean(x), std::max(1, channels / 12), linear));
  return g.scale_channels(x, g.sigmoid(g.conv(squeezed, channels, linear)));
}

Value pyramid(Graph& g, Value x, int channels, std::array<int, 3> rates) {
  Value all = -1;
  for (const int rate : rates) {
    const Value one = g.norm(g.act(g.conv(x, channels, {.dilation = rate, .kaiming = true})));
    all = all < 0 ? one : g.concat(all, one);
  }
  return g.conv(all, channels, {.kernel = 1, .kaiming = true});
}

Value gate(Graph& g, Value skip, Value deep) {
  const int channels = g.shape(deep).channels;
  const Value pooled = g.pool(unit(g, skip, channels));
  const Value both = g.add(pooled, unit(g, deep, channels));
  return g.scale_pixels(deep, unit(g, both, 1, {.kernel = 1}));
}

Value enlarge(Graph& g, Value x, int size) {
  while (g.shape(x).size < size) x = g.upsample(x);
  return x;
}

Value branches(Graph& g, Value noise, const MbaDesign& design) {
  const Value stem = unit(g, g.conv(noise, design.stem), design.stem);
  Value x = g.add(stem, g.conv(noise, design.stem));

  std::vector<Value> skips;
  for (const int channels : design.encoders) {
    skips.push_back(x);
    x = excite(g, x);
    x = design.strided ? residual(g, x, channels, 2) : residual(g, g.pool(x), channels);
  }
  x = pyramid(g, x, design.bridge, {1, 2, 3});
  for (const int channels : design.decoders) {
    x = residual(g, g.concat(g.upsample(gate(g, skips.back(), x)), skips.back()), channels);
    skips.pop_back();
  }
  x = g.conv(pyramid(g, x, design.tail, design.tail_rates), g.shape(noise).channels, {.kernel = 1});
  // A narrow branch whose one channel went below zero would never learn again.
  return design.guided ? x : g.act(x);
}

}  // namespace

MbaDesign paper_design(int frequencies, int image_size, const NetworkOptions& options) {
  const int w = options.width;
  return {.frequencies = frequencies,
          .image_size = image_size,
          .branch_size = image_size,
          .fusion_size = image_size,
          .stem = w,
          .encoders = {2 * w, 4 * w, 8 * w},
          .bridge = 16 * w,
          .decoders = {8 * w, 4 * w, 2 * w},
          .tail = w,
          .branch_attention = options.branch_attention,
          .one_branch = options.one_branch,
          .batch_norm = options.batch_norm};
}

MbaDesign live_design(int frequencies, int image_size) {
  return {.frequencies = frequencies,
          .image_size = image_size,
          .branch_size = 16,
          .fusion_size = image_size / 2,
          .stem = 4,
          .encoders = {8},
          .bridge = 8,
          .decoders = {4},
          .tail = 4,
          .tail_rates = {1, 2, 4},
          .fusion = 8,
          .strided = false,
          .guided = true};
}

MbaNet::MbaNet(const MbaDesign& design) {
  Graph& g = graph;
  if (design.batch_norm) g.use_batch_norm();
  const int count = design.one_branch ? 1 : design.frequencies;
  noise = g.input({count, design.frequencies / count, design.branch_size});
  Value x = enlarge(g, g.merge(branches(g, noise, design)), design.fusion_size);
  if (design.guided) {
    guide = g.input(g.shape(x));
    x = g.concat(x, guide);
  }
  x = g.conv(unit(g, g.conv(x, design.fusion), design.fusion), design.frequencies, {.kernel = 1});
  if (design.guided) {
    constexpr float kOwnFrequencyFirst = 5;
    g.attention(g.shrink(enlarge(g, g.add(x, guide), design.image_size)), kOwnFrequencyFirst);
  } else {
    x = g.sigmoid(enlarge(g, x, design.image_size));
    if (design.branch_attention) g.attention(x);
  }
}

std::vector<float> MbaNet::starting_noise(int seed) const { return uniform_noise(graph.shape(noise), seed); }

}  // namespace eit
