#include "recon/nn/graph.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <span>

namespace eit {

using Start = Parameter::Start;

namespace {

void initialise(std::span<float> values, const Parameter& parameter, std::mt19937& random) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::normal_distribution<float> normal;
  switch (parameter.start) {
    case Start::kConstant:
      std::ranges::fill(values, parameter.scale);
      break;
    case Start::kUniform:
      std::ranges::generate(values, [&] { return parameter.scale * uniform(random); });
      break;
    case Start::kNormal:
      std::ranges::generate(values, [&] { return parameter.scale * normal(random); });
      break;
    case Start::kDiagonal:
      const std::size_t side = std::lround(std::sqrt(values.size()));
      for (std::size_t i = 0; i < side; ++i) values[i * side + i] = parameter.scale;
  }
}

}  // namespace

Value Graph::input(Shape shape) { return append(Op::kInput, shape, -1); }

Value Graph::conv(Value x, int channels, ConvOptions options) {
  const Shape in = shape(x);
  const Value y = append(Op::kConv, {in.branches, channels, in.size / options.stride}, x);
  const int fan_in = in.channels * options.kernel * options.kernel;
  const std::size_t filters = in.branches * channels;
  const float bound = 1 / std::sqrt(static_cast<float>(fan_in));
  Node& node = nodes_[y];
  node.conv = options;
  node.weights = options.kaiming ? reserve(filters * fan_in, Start::kNormal, std::numbers::sqrt2_v<float> * bound)
                                 : reserve(filters * fan_in, Start::kUniform, bound);
  if (options.bias) node.bias = reserve(filters, Start::kUniform, bound);
  return y;
}

Value Graph::norm(Value x, bool activate) {
  const Shape in = shape(x);
  const Value y = append(Op::kNorm, in, x);
  nodes_[y].activate = activate;
  nodes_[y].batch = batch_norm_;
  nodes_[y].weights = reserve(in.branches * in.channels, Start::kConstant, 1);
  nodes_[y].bias = reserve(in.branches * in.channels, Start::kConstant, 0);
  return y;
}

Value Graph::concat(Value x, Value other) {
  const Shape in = shape(x);
  return append(Op::kConcat, {in.branches, in.channels + shape(other).channels, in.size}, x, other);
}

Value Graph::merge(Value x) {
  const Shape in = shape(x);
  return append(Op::kMerge, {1, in.branches * in.channels, in.size}, x);
}

Value Graph::attention(Value x, float diagonal) {
  const std::size_t channels = shape(x).channels;
  const Value y = append(Op::kAttention, shape(x), x);
  nodes_[y].weights = diagonal > 0 ? reserve(channels * channels, Start::kDiagonal, diagonal)
                                   : reserve(channels * channels, Start::kNormal, 1);
  nodes_[y].bias = reserve(channels, Start::kConstant, 1);
  return y;
}

std::vector<float> Graph::starting_parameters(int seed) const {
  std::vector<float> values(parameter_count_);
  std::mt19937 random(seed);
  for (const Node& node : nodes_) {
    for (const Parameter& parameter : {node.weights, node.bias}) {
      initialise(std::span(values).subspan(parameter.offset, parameter.count), parameter, random);
    }
  }
  return values;
}

Value Graph::append(Op op, Shape shape, Value x, Value other) {
  nodes_.push_back({.op = op, .shape = shape, .x = x, .other = other});
  return output();
}

Value Graph::resize(Op op, Value x, int size) { return append(op, {shape(x).branches, shape(x).channels, size}, x); }

Parameter Graph::reserve(std::size_t count, Start start, float scale) {
  parameter_count_ += count;
  return {parameter_count_ - count, count, start, scale};
}

std::vector<float> uniform_noise(Shape shape, int seed) {
  std::vector<float> values(shape.count());
  std::seed_seq apart_from_the_weights{seed, 1};
  std::mt19937 random(apart_from_the_weights);
  std::uniform_real_distribution<float> uniform;
  std::ranges::generate(values, [&] { return uniform(random); });
  return values;
}

}  // namespace eit
