#include "recon/nn/torch/network.h"

#include <torch/csrc/autograd/autograd.h>

#include <algorithm>

#include "recon/nn/torch/batched.h"

namespace eit {
namespace {

at::Tensor host_view(std::span<const float> values) {
  return at::from_blob(const_cast<float*>(values.data()), {std::ssize(values)});
}

/// Between [., channel, row, column] and [., row, column, channel], without a copy.
at::Tensor by_pixel(const at::Tensor& x) { return x.dim() == 4 ? x.permute({0, 2, 3, 1}) : x; }
at::Tensor by_plane(const at::Tensor& x) { return x.dim() == 4 ? x.permute({0, 3, 1, 2}) : x; }

/// Each branch's channels count as further channels of one image.
at::Tensor norm_over_pixels(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias) {
  const auto flat = [](const at::Tensor& values) { return values.flatten().to(at::kFloat); };
  return at::batch_norm(x.flatten(0, 1).unsqueeze(0), flat(gain), flat(bias), {}, {}, /*training=*/true,
                        /*momentum=*/0, kNormEpsilon, /*cudnn_enabled=*/false)
      .reshape(x.sizes());
}

}  // namespace

TorchNetwork::TorchNetwork(Graph graph, TorchOptions options)
    : graph_(std::move(graph)),
      options_(options),
      parameters_(at::zeros({static_cast<int64_t>(graph_.parameter_count())}, options.device)),
      gradient_(at::zeros_like(parameters_)),
      reduced_(parameters_.to(options.precision)) {
  const std::vector<Node>& nodes = graph_.nodes();
  merge_ = static_cast<Value>(std::ranges::find(nodes, Op::kMerge, &Node::op) - nodes.begin());
  for (Value value = 0; value <= graph_.output(); ++value) {
    const Node& node = nodes[value];
    const int64_t channels = node.shape.channels, size = node.shape.size, kernel = node.conv.kernel;
    Branches& input = inputs_.emplace_back();
    if (node.op == Op::kInput) {
      const at::TensorOptions like = (value < merge_ ? reduced_ : parameters_).options();
      input = at::zeros({node.shape.branches, channels, size, size}, like).chunk(parts(value));
    }
    std::vector<int64_t> shape{channels};
    if (node.op == Op::kConv) shape = {channels, kernel, kernel, graph_.shape(node.x).channels};
    if (node.op == Op::kAttention) shape = {channels, channels};
    weights_.push_back(leaves_of(value, node.weights, shape));
    biases_.push_back(leaves_of(value, node.bias, {channels}));
  }
}

TorchNetwork::Branches TorchNetwork::leaves_of(Value value, const Parameter& parameter, at::IntArrayRef shape) {
  // A batched bias or gain is [branch, channel], and a batched filter bank [branch, out, tap x in].
  const std::vector<int64_t> all{graph_.shape(value).branches, shape[0], -1};
  if (batched(value)) shape = at::IntArrayRef(all).slice(0, shape.size() == 1 ? 2 : 3);
  Branches leaves(parts(value));
  const auto count = static_cast<int64_t>(parameter.count / leaves.size());
  for (int part = 0; count > 0 && part < parts(value); ++part) {
    const int64_t offset = static_cast<int64_t>(parameter.offset) + part * count;
    const at::Tensor flat = (value < merge_ ? reduced_ : parameters_).narrow(0, offset, count);
    leaves[part] = by_plane(flat.view(shape)).variable_data().requires_grad_();
    leaves_.push_back(leaves[part]);
    leaf_gradients_.push_back(gradient_.narrow(0, offset, count));
  }
  return leaves;
}

void TorchNetwork::set_parameters(std::span<const float> values) { parameters_.copy_(host_view(values)); }

void TorchNetwork::set_input(Value input, std::span<const float> values) {
  const Branches sources = host_view(values).chunk(std::ssize(inputs_[input]));
  for (std::size_t branch = 0; branch < sources.size(); ++branch) {
    inputs_[input][branch].copy_(sources[branch].view_as(inputs_[input][branch]));
  }
}

at::Tensor TorchNetwork::run(Value value, int branch, const std::vector<Branches>& values) const {
  const Node& node = graph_.nodes()[value];
  const at::Tensor x = node.x < 0 ? at::Tensor() : values[node.x][branch];
  const at::Tensor other = node.other < 0 ? at::Tensor() : values[node.other][branch];
  const at::Tensor& weights = weights_[value][branch];
  const at::Tensor& bias = biases_[value][branch];
#ifdef EIT_CUDA
  if (batched(value) && node.op == Op::kConv) return batched::conv(x, weights, bias, node.conv);
  if (batched(value) && node.op == Op::kNorm && !node.batch) return batched::norm(x, weights, bias, node.activate);
#endif
  switch (node.op) {
    case Op::kInput:
      return inputs_[value][branch];
    case Op::kConv: {
      const auto format = options_.tuned ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
      const ConvOptions& conv = node.conv;
      return at::conv2d(x.contiguous(format), weights.contiguous(format), bias, conv.stride,
                        conv.kernel / 2 * conv.dilation, conv.dilation);
    }
    case Op::kNorm: {
      const at::Tensor y =
          node.batch ? norm_over_pixels(x, weights, bias)
                     : by_plane(at::layer_norm(by_pixel(x), node.shape.channels, weights, bias, kNormEpsilon));
      return node.activate ? at::leaky_relu(y, kLeakySlope) : y;
    }
    case Op::kAct:
      return at::leaky_relu(x, kLeakySlope);
    case Op::kSigmoid:
      return x.sigmoid();
    case Op::kShrink:
      return x.pow(3) / (x.square() + 1);
    case Op::kAdd:
      return x + other;
    case Op::kScalePixels:
    case Op::kScaleChannels:
      return by_plane(by_pixel(x) * by_pixel(other));
    case Op::kMean:
      return x.mean({2, 3}, true);
    case Op::kPool:
      return at::max_pool2d(x, 2);
    case Op::kUpsample:
      return at::upsample_bilinear2d(x, {node.shape.size, node.shape.size}, false);
    case Op::kConcat:
      return at::cat({x, other}, 1);
    case Op::kMerge:
      return at::cat(values[node.x]).flatten(0, 1).unsqueeze(0).to(at::kFloat);
    case Op::kAttention:
      return (bias.unsqueeze(1) * weights.softmax(1)).mm(x[0].flatten(1)).view(x.sizes());
  }
  return {};
}

at::Tensor TorchNetwork::forward() {
  if (!reduced_.is_same(parameters_)) reduced_.copy_(parameters_);
  std::vector<Branches> values(graph_.nodes().size());
  for (Value value = 0; value <= graph_.output(); ++value) {
    for (int part = 0; part < parts(value); ++part) values[value].push_back(run(value, part, values));
  }
  return values.back().front()[0];
}

void TorchNetwork::backward(const at::Tensor& loss) {
  std::vector<at::Tensor> found = torch::autograd::grad({loss}, leaves_);
  // Flat tensors of one type are copied many to a kernel.
  for (at::Tensor& gradient : found) gradient = by_pixel(gradient).reshape(-1);
  const std::size_t reduced = std::ranges::count(found, options_.precision, &at::Tensor::scalar_type);
  const at::TensorList from = found, to = leaf_gradients_;
  at::_foreach_copy_(to.slice(0, reduced), from.slice(0, reduced));
  if (reduced < from.size()) at::_foreach_copy_(to.slice(reduced), from.slice(reduced));
}

}  // namespace eit
