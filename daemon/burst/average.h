#pragma once

#include <complex>
#include <span>
#include <string>
#include <vector>

#include "protocol/wire/wire.h"

namespace eit {

class Inspector;

struct BurstAverage {
  std::vector<std::complex<float>> volts;
  wire::BurstStatistics statistics;
  /// What was wrong with the whole frames that were left out, in sentences; empty if none was.
  std::string rejection_reason;
};

/// Inspects each frame, and averages those with the fewest bad electrodes. If none is usable, it averages all whole
/// frames, so that the raw data are recorded and the reconstruction reports the cause. A damaged frame is empty; at
/// least one must be whole.
BurstAverage average_burst(const Inspector& inspector, std::size_t frequency_count,
                           std::span<const std::vector<std::complex<float>>> frames);

}  // namespace eit
