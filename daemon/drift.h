#pragma once

#include <optional>

#include "protocol/types/frame_set.h"

namespace eit {

/// Tells whether the readings are still moving, from a line fitted to their overall level.
class Drift {
 public:
  /// The layout must outlive this.
  explicit Drift(const Layout& layout) : layout_(&layout) {}

  void add(const FrameSet& frame, double time_s);

  /// The change of the level in a minute, as a share of it; nothing if that is slight, or could be noise.
  [[nodiscard]] std::optional<double> per_minute() const;

 private:
  const Layout* layout_;
  // Welford's running means and sums of products, of time and of the level's logarithm.
  double count_ = 0;
  double mean_t_ = 0;
  double mean_y_ = 0;
  double tt_ = 0;
  double ty_ = 0;
  double yy_ = 0;
};

}  // namespace eit
