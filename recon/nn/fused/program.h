#pragma once

#include <vector>

#include "recon/nn/graph.h"

/// One gradient iteration with every buffer laid out ahead, for the kernels of a Backend to run. All pointers are in
/// that backend's memory. Planes are square and dense, and have at least kMinPixels pixels.
namespace eit::fused {

inline constexpr int kMinPixels = 64;
/// Runs of numbers that kernels walk a vector at a time are padded to a multiple of this.
inline constexpr int kMaxLanes = 16;

constexpr int pad_to_lanes(int count) { return (count + kMaxLanes - 1) / kMaxLanes * kMaxLanes; }

/// Rows of `Buffer::inside`.
enum Tap { kUp = 1, kLeft = 3, kRight = 5, kDown = 7 };

/// Where pixel `i`'s 2 x 2 block starts in a plane of twice the size. `size` is a power of two.
constexpr int block_at(int size, int i) { return 4 * i - 2 * (i & (size - 1)); }

/// [branch, channel, pixel]
struct Buffer {
  float* value = nullptr;
  float* gradient = nullptr;  ///< Null if nothing needs it. Kernels add to it.
  int branches = 0;
  int channels = 0;
  int size = 0;
  int pixels = 0;
  const float* inside = nullptr;  ///< [3 x 3 tap, pixel]: 1 where that neighbour of the pixel is in the plane.
};

/// A convolution from [branch, inputs, pixel] to [branch, outputs, pixel], with weights [branch, output, tap, input].
struct Filter {
  int branches;
  int inputs;
  int outputs;
  int size;
  int pixels;
  int taps = 1;
  int dilation = 1;
  const float* inside = nullptr;  ///< As in Buffer, at this dilation.
};

struct Weights {
  float* value = nullptr;
  float* gradient = nullptr;
};

struct Layer {
  Op op;
  Buffer x;
  Buffer other;
  Buffer y;
  Weights weights;
  Weights bias;
  Filter filter{};
  bool activate = false;
  float* saved = nullptr;  ///< What the backward pass needs besides x and y.
};

/// What changes from one iteration to the next.
struct Controls {
  float rate;           ///< Adam's step, with the first moment's bias corrected.
  float adam_beta1;     ///< Adam's beta 1.
  float adam_beta2;     ///< Adam's beta 2.
  float second_scale;   ///< Corrects the second moment's bias.
  float decay;          ///< Draws each parameter back to where it started, by this times the rate.
  float edge_weight;    ///< The slope of the edge penalty at small steps.
  float edge_knee;      ///< The step beyond which that slope falls.
  float edge_softness;  ///< The step below which the penalty is quadratic.
  float area_weight;    ///< The same three for the penalty on pixels that are not zero.
  float area_knee;
  float area_softness;
  float peak_weight;   ///< A quadratic penalty on every pixel.
  float limit_weight;  ///< Another on what a magnitude exceeds Objective::limit by.
  float branch_rate;   ///< As `rate` and `second_scale`, for the branches, which take fewer steps.
  float branch_second_scale;
};

/// The loss of an image x: 1/2 sum(trust * (basis * blocks(x) - target)^2), plus the penalties of Controls.
/// `blocks` is the mean of each 2 x 2 block.
struct Objective {
  Buffer image;
  Filter projection;      ///< From the basis's planes to one plane per frequency.
  float* basis;           ///< [mode, block]
  float* target;          ///< [frequency, mode]
  float* trust;           ///< [frequency, mode]
  float* limit;           ///< [frequency]
  float* penalty_weight;  ///< [pixel]: multiplies the edge, area and peak penalties.
  float* blocks;          ///< [frequency, block]; then the loss's gradient there.
  float* modes;           ///< [frequency, mode]; then the weighted residual.
  float* edge_gain;       ///< [pixel]
  float* area_gain;       ///< [pixel]
};

struct Adam {
  Weights parameters;
  float* start;
  float* first;
  float* second;
  int count;
  int branch_count;  ///< The branches' parameters come first. Each run has kMaxLanes of padding on both sides.
};

struct Program {
  std::vector<Layer> layers;
  Objective objective;
  Adam adam;
  Controls* controls;
  /// The graph's last input. The layers before it are the *branches*, and the rest read only the last of those.
  int first_fusion_layer;
  float* gradients;  ///< Those of all buffers, in one run; the branches' come last.
  int gradient_count;
  int fusion_gradient_count;
};

}  // namespace eit::fused
