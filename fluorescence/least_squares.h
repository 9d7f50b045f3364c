#pragma once

#include "fluorescence/phantom.h"
#include "fluorescence/spectrum.h"

namespace eit::fluorescence {

enum class Penalty { kL2, kL1 };

/// Non-negative least squares in a Spectrum's scaled system, whose largest singular value is 1. The L2 penalty is
/// weight * |x|^2 / 2. The L1 penalty is weight * |x|_1 times the least such factor that would leave x blank; it alone
/// gains from lifting depth, and has that. Any thread may call.
class LeastSquares {
 public:
  /// Short of the minimum, which under L1 is a few spikes and scores worse.
  static constexpr int kIterations = 100;

  LeastSquares(const System& system, Penalty penalty)
      : penalty_(penalty), spectrum_(spectrum_of(system, penalty == Penalty::kL1)) {}

  /// From [case, measurement] to [case, voxel].
  [[nodiscard]] RowMatrix solve(const RowMatrix& light, float weight, int iterations = kIterations) const;

  /// The weight that gives these cases the least NMSE, among steps of a factor of 1.8.
  [[nodiscard]] float tuned_weight(const Cases& cases) const;

 private:
  Penalty penalty_;
  Spectrum spectrum_;
};

}  // namespace eit::fluorescence
