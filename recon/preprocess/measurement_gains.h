#pragma once

#include <complex>
#include <vector>

#include "recon/preprocess/health/inspector.h"

namespace eit {

/// Cancels a fixed gain of any size on each measurement of a differential table, by the ratio of the model's value to
/// the baseline's. The ratio is safe wherever the model's value is not near a sign change. Where it is, the gain is
/// unknown, and the measurement becomes missing (NaN).
class MeasurementGains {
 public:
  /// Changes nothing.
  MeasurementGains() = default;
  MeasurementGains(const Inspector& inspector, const FrameSet& baseline);

  /// A frame set of another size than the baseline's passes through.
  [[nodiscard]] FrameSet apply(FrameSet frame) const;

 private:
  std::vector<std::complex<float>> factors_;  ///< As FrameSet::volts.
};

}  // namespace eit
