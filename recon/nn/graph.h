#pragma once

#include <cstddef>
#include <vector>

namespace eit {

inline constexpr float kLeakySlope = 1e-4F;
inline constexpr float kNormEpsilon = 1e-5F;

/// Values are [branch, channel, row, column]. Every branch has weights of its own.
struct Shape {
  int branches;
  int channels;
  int size;

  [[nodiscard]] int count() const { return branches * channels * size * size; }
};

enum class Op {
  kInput,
  kConv,           ///< Zero-padded. Weights are [branch, out, tap, in].
  kNorm,           ///< Over the channels of each pixel, with gain and bias.
  kAct,            ///< LeakyReLU.
  kSigmoid,        ///< 1 / (1 + exp(-x))
  kShrink,         ///< x^3 / (x^2 + 1): flat around zero, and of either sign.
  kAdd,            ///< x + other
  kScalePixels,    ///< x * other, which has one channel.
  kScaleChannels,  ///< x * other, which has one pixel.
  kMean,           ///< Over the pixels.
  kPool,           ///< The maximum of each 2 x 2 block.
  kUpsample,       ///< Bilinear, by 2.
  kConcat,         ///< The channels of x, then those of other.
  kMerge,          ///< Branches become channels.
  kAttention,      ///< diag(bias) * softmax-by-row(weights) * x
};

/// A run of the network's flat parameter vector, and how it starts.
struct Parameter {
  enum class Start { kConstant, kUniform, kNormal, kDiagonal };

  std::size_t offset = 0;
  std::size_t count = 0;
  Start start = Start::kConstant;
  float scale = 0;  ///< The constant, the bound, the standard deviation or the diagonal.
};

struct ConvOptions {
  int kernel = 3;
  int stride = 1;
  int dilation = 1;
  bool bias = true;
  bool kaiming = false;  ///< Kaiming-normal weights instead of PyTorch's default.
};

/// A node's index in its graph.
using Value = int;

struct Node {
  Op op;
  Shape shape;
  Value x = -1;
  Value other = -1;
  Parameter weights;
  Parameter bias;
  ConvOptions conv;
  bool activate = false;  ///< A norm that is followed by Act.
  bool batch = false;     ///< A norm over the pixels of each channel instead. Only TorchNetwork runs it.
};

/// A network as a list of layers, each after its inputs and the output last. Executors run it.
class Graph {
 public:
  Value input(Shape shape);
  Value conv(Value x, int channels, ConvOptions options = {});
  Value norm(Value x, bool activate = false);
  /// From here on `norm` makes batch norms, the batch being one image.
  void use_batch_norm() { batch_norm_ = true; }
  Value act(Value x) { return append(Op::kAct, shape(x), x); }
  Value sigmoid(Value x) { return append(Op::kSigmoid, shape(x), x); }
  Value shrink(Value x) { return append(Op::kShrink, shape(x), x); }
  Value add(Value x, Value other) { return append(Op::kAdd, shape(x), x, other); }
  Value scale_pixels(Value x, Value map) { return append(Op::kScalePixels, shape(x), x, map); }
  Value scale_channels(Value x, Value gains) { return append(Op::kScaleChannels, shape(x), x, gains); }
  Value mean(Value x) { return resize(Op::kMean, x, 1); }
  Value pool(Value x) { return resize(Op::kPool, x, shape(x).size / 2); }
  Value upsample(Value x) { return resize(Op::kUpsample, x, shape(x).size * 2); }
  Value concat(Value x, Value other);
  Value merge(Value x);
  /// The matrix starts standard normal, or else with `diagonal` on its diagonal.
  Value attention(Value x, float diagonal = 0);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] Shape shape(Value x) const { return nodes_[x].shape; }
  [[nodiscard]] Value output() const { return static_cast<Value>(nodes_.size()) - 1; }
  [[nodiscard]] std::size_t parameter_count() const { return parameter_count_; }

  /// The same for every executor and device.
  [[nodiscard]] std::vector<float> starting_parameters(int seed) const;

 private:
  Value append(Op op, Shape shape, Value x, Value other = -1);
  Value resize(Op op, Value x, int size);
  Parameter reserve(std::size_t count, Parameter::Start start, float scale);

  std::vector<Node> nodes_;
  std::size_t parameter_count_ = 0;
  bool batch_norm_ = false;
};

/// The fixed input of an image prior: uniform from 0 to 1, and independent of the weights of the same seed.
std::vector<float> uniform_noise(Shape shape, int seed);

}  // namespace eit
