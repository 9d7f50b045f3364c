#pragma once

#include <vector>

#include "protocol/types/image_set.h"
#include "protocol/types/imaging.h"
#include "recon/math/row_matrix.h"
#include "recon/nn/mba_net.h"

namespace eit {

/// A network that makes Sigma from noise, and how it is fitted. The defaults are MAIP as published.
struct ImagePrior {
  Graph graph = MbaNet(MbaDesign{}).graph;  ///< Its first node is its only input.
  double rate = 0.00012;
  bool squared_loss = false;  ///< Else absolute.
};

/// Fits an image prior by Adam, on the misfit J Sigma - V.
class ImagePriorSolver {
 public:
  enum class Execution {
    kTuned,  ///< The fastest that the device has.
    kPlain,  ///< Eager float32, as a baseline.
  };

  virtual ~ImagePriorSolver() = default;

  /// Starts from fresh weights. `voltages` is V: [frequency, measurement].
  virtual void start(const RowMatrix& voltages, int seed) = 0;

  /// May return before the device has finished.
  virtual void iterate() = 0;

  /// Sigma: [frequency, pixel].
  [[nodiscard]] virtual RowMatrix images() = 0;

  /// Sets the attention and the scales of `images`, if the network has them.
  virtual void read_attention(ImageSet& images) const = 0;
};

}  // namespace eit
