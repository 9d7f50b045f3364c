#include "recon/nn/redn/network.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv3d.h>
#include <ATen/ops/max_pool3d.h>
#include <ATen/ops/upsample_nearest3d.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "protocol/util/error.h"

namespace eit::redn {
namespace {

using at::Tensor;
using Sides = std::array<std::int64_t, 3>;

/// Four halvings.
constexpr int kCoarsest = 16;

/// That many along each axis that the design has.
Sides sides(const Design& design, int count) { return {design.depth > 1 ? count : 1, count, count}; }

/// From rows to [example, channel, depth, row, column], with zeros added so that every side halves evenly.
Tensor as_volumes(const Design& design, const Tensor& rows) {
  const auto lack = [](int side) -> std::int64_t { return side == 1 ? 0 : (kCoarsest - side % kCoarsest) % kCoarsest; };
  const Tensor volumes = rows.reshape({rows.size(0), -1, design.depth, design.rows, design.columns});
  return at::constant_pad_nd(volumes, {0, lack(design.columns), 0, lack(design.rows), 0, lack(design.depth)});
}

/// One run through the layers, which asks for each parameter in turn.
class Pass {
 public:
  Pass(const Design& design, std::function<Tensor(const Network::Parameter&)> next)
      : design_(design), next_(std::move(next)) {}

  Network::Output run(const Tensor& inputs) {
    const int width = design_.channels;
    const Tensor z1 = as_volumes(design_, inputs).contiguous(at::MemoryFormat::ChannelsLast3d);
    const Tensor z2 = block(convolve(z1, width, {.size = 4, .stride = 2, .gain = 0.7}));
    const Tensor z3 = block(descend(z2, 2 * width));
    const Tensor z4 = block(descend(z3, 4 * width));
    const Tensor z5 = block(descend(z4, 4 * width));

    const Tensor prior = full() ? attend(z3, z4, z5) : Tensor();
    const Tensor gate = full() ? 2 * prior.sigmoid() : Tensor();

    Tensor x = block(ascend(z5, z4));
    x = ascend(x, z3);
    x = block(full() ? x * gate : x);
    x = ascend(x, z2);
    x = block(full() ? x * enlarge(gate) : x);
    return {draw(x), prior};
  }

 private:
  struct Kernel {
    int size = 1;
    int stride = 1;
    double gain = 1;
    bool hidden = true;
  };

  [[nodiscard]] bool full() const { return design_.architecture == Architecture::kMapRedn; }

  Tensor convolve(const Tensor& x, std::int64_t channels, Kernel kernel) {
    // Along an axis of one voxel, further taps would only ever meet padding.
    Sides taps{}, strides{}, padding{};
    for (int axis = 0; axis < 3; ++axis) {
      const bool flat = x.size(2 + axis) == 1;
      taps[axis] = flat ? 1 : kernel.size;
      strides[axis] = flat ? 1 : kernel.stride;
      padding[axis] = (taps[axis] - strides[axis]) / 2;
    }
    const std::int64_t fan = x.size(1) * taps[0] * taps[1] * taps[2];
    const Tensor weights = next_({channels, fan, kernel.gain * std::sqrt(2.0 / fan), kernel.hidden});
    const Tensor biases = next_({channels, 1, 0, false});
    // In bfloat16, oneDNN's gradient of the weights is garbage where the volume is shallower than the kernel.
    const at::ScalarType type = taps[0] > 2 && x.size(2) <= taps[0] ? at::kFloat : x.scalar_type();
    Tensor input = x.to(type);
    // With AVX2, oneDNN's direct kernel for the gradient of the weights takes no padding in depth.
    if (type == at::kFloat && x.is_cpu() && weights.requires_grad() && padding[0] > 0) {
      input = at::constant_pad_nd(input, {0, 0, 0, 0, padding[0], padding[0]});
      padding[0] = 0;
    }
    return at::conv3d(input, weights.to(type).view({channels, taps[0], taps[1], taps[2], -1}).permute({0, 4, 1, 2, 3}),
                      biases.to(type).view(-1), strides, padding)
        .to(x.scalar_type());
  }

  [[nodiscard]] Tensor enlarge(const Tensor& x) const {
    const Sides by = sides(design_, 2);
    return at::upsample_nearest3d(x, Sides{x.size(2) * by[0], x.size(3) * by[1], x.size(4) * by[2]});
  }

  Tensor block(const Tensor& x) {
    const Tensor y = convolve(x.relu(), x.size(1), {.size = 3, .gain = full() ? 0.3 : 1});
    return full() ? x + y : y;
  }

  Tensor descend(const Tensor& x, int channels) { return convolve(x.relu(), channels, {.size = 2, .stride = 2}); }

  /// To the size and the channels of `finer`.
  Tensor match(const Tensor& x, const Tensor& finer) {
    return enlarge(convolve(x.relu(), finer.size(1), {.gain = 0.7}));
  }

  Tensor ascend(const Tensor& x, const Tensor& encoded) {
    const Tensor matched = match(x, encoded);
    return design_.architecture == Architecture::kPlain ? matched : matched + encoded;
  }

  Tensor attend(const Tensor& z3, const Tensor& z4, const Tensor& z5) {
    const Tensor e5 = at::cat({match(z5, z4), z4}, 1);
    const Tensor e4 = at::cat({match(convolve(e5.relu(), z4.size(1), {}), z3), z3}, 1);
    return convolve(convolve(e4.relu(), design_.channels, {.size = 3}).relu(), 1, {.gain = 0.3, .hidden = false});
  }

  /// Each place gives all the voxels that it stands for, as channels.
  Tensor draw(const Tensor& x) {
    const Sides by = sides(design_, 2);
    const std::int64_t count = x.size(0), depth = x.size(2), rows = x.size(3), columns = x.size(4);
    return convolve(x.relu(), by[0] * by[1] * by[2], {.size = 3, .gain = 0.05, .hidden = false})
        .reshape({count, by[0], by[1], by[2], depth, rows, columns})
        .permute({0, 4, 1, 5, 2, 6, 3})
        .reshape({count, depth * by[0], rows * by[1], columns * by[2]})
        .narrow(1, 0, design_.depth)
        .narrow(2, 0, design_.rows)
        .narrow(3, 0, design_.columns)
        .reshape({count, -1});
  }

  const Design& design_;
  std::function<Tensor(const Network::Parameter&)> next_;
};

}  // namespace

Network::Network(const Design& design) : design_(design) {
  // The parameters are those that a run asks for, and beyond this size they no longer change.
  Design small = design;
  for (std::int32_t* side : {&small.depth, &small.rows, &small.columns}) *side = std::min(*side, 2 * kCoarsest);
  Pass(small, [&](const Parameter& parameter) {
    parameters_.push_back(parameter);
    return at::zeros({parameter.rows, parameter.columns});
  }).run(at::zeros({1, small.inputs * small.voxels()}));
}

std::int64_t Network::weight_count() const {
  std::int64_t count = 0;
  for (const Parameter& parameter : parameters_) count += parameter.rows * parameter.columns;
  return count;
}

std::vector<Tensor> Network::split(const Tensor& all) const {
  if (all.numel() != weight_count()) throw InputError("the model's weights do not fit its network. Train a new model.");
  std::vector<Tensor> parts;
  std::int64_t first = 0;
  for (const Parameter& parameter : parameters_) {
    parts.push_back(all.view(-1).narrow(0, first, parameter.rows * parameter.columns).view({parameter.rows, -1}));
    first += parts.back().numel();
  }
  return parts;
}

Network::Output Network::run(const std::vector<Tensor>& weights, const Tensor& inputs) const {
  auto next = weights.begin();
  return Pass(design_, [&](const Parameter&) { return *next++; }).run(inputs);
}

Tensor Network::support(const Tensor& targets) const {
  return at::max_pool3d(as_volumes(design_, targets.abs()), sides(design_, 4)).gt(0.05).to(targets.scalar_type());
}

}  // namespace eit::redn
