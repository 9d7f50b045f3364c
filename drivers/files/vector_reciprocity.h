#pragma once

// Whether a table's changes are reciprocal under a pattern. They are in the right one, whatever the fixed gains are.

#include <span>
#include <vector>

#include "drivers/files/vector_pattern.h"

namespace eit {

/// By value: log |frame / reference| less its median, within ±1; NaN where either is missing or 0.
std::vector<double> compute_log_ratios(std::span<const double> frame, std::span<const double> reference);

struct ChangeReciprocity {
  /// The difference between reciprocal changes over their size: near 0 in the right pattern, about 0.7 in a wrong one
  /// and for noise alone, and NaN if the pattern has no reciprocal pairs or nothing changes.
  double asymmetry;
  /// In most frames, most reciprocal changes differ by far more than noise explains.
  bool is_broken;
};

/// `frames` are from compute_log_ratios(), of the differences in a single-ended pattern.
ChangeReciprocity test_change_reciprocity(const VectorPattern& pattern, std::span<const std::vector<double>> frames);

}  // namespace eit
