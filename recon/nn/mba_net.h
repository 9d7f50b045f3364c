#pragma once

#include <array>
#include <vector>

#include "protocol/types/imaging.h"
#include "recon/nn/graph.h"

namespace eit {

/// The sizes of an MBA-Net. The defaults are the published ones.
struct MbaDesign {
  int frequencies = 4;
  int image_size = 64;
  int branch_size = 64;
  int fusion_size = 64;
  int stem = 32;
  std::vector<int> encoders = {64, 128, 256};
  int bridge = 512;
  std::vector<int> decoders = {256, 128, 64};
  int tail = 32;
  std::array<int, 3> tail_rates = {6, 12, 18};
  int fusion = 32;
  /// Encoders halve the image by a strided convolution, or else by pooling first.
  bool strided = true;
  /// The published output is a sigmoid, and so has one sign. A guided network gives either sign. It also takes a rough
  /// image, which its fusion unit reads beside the branches and which is added before its last activation.
  bool guided = false;
  bool branch_attention = true;  ///< A guided network always has it.
  bool one_branch = false;       ///< It then takes and gives a channel for each frequency.
  bool batch_norm = false;
};

/// The published network, at the width and with the ablations of `options`.
MbaDesign paper_design(int frequencies, int image_size, const NetworkOptions& options);

/// The small, guided network of the `live` method.
MbaDesign live_design(int frequencies, int image_size);

struct MbaNet {
  explicit MbaNet(const MbaDesign& design);

  /// The fixed uniform noise for `noise`.
  [[nodiscard]] std::vector<float> starting_noise(int seed) const;

  Graph graph;
  Value noise;
  Value guide = -1;
};

}  // namespace eit
