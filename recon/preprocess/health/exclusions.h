#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"

namespace eit {

/// Two electrodes whose measurements are noisy in one role only.
struct NoisyPair {
  enum class Role { kDrive, kMeasurement };

  Role role;
  std::pair<int, int> electrodes;  ///< From 0, in ascending order.

  [[nodiscard]] bool has_electrodes(int one, int other) const {
    return electrodes == std::pair(std::min(one, other), std::max(one, other));
  }

  [[nodiscard]] bool affects(const Measurement& row) const {
    return role == Role::kDrive ? has_electrodes(row.source, row.sink) : has_electrodes(row.plus, row.minus);
  }

  auto operator<=>(const NoisyPair&) const = default;
};

/// Every reason to leave a measurement out. Inspector::select_rows() applies them.
struct Exclusions {
  Faults faults;
  std::vector<NoisyPair> noisy_pairs;
  std::vector<int> missing_rows;  ///< Of the reported table, in ascending order: NaN at any frequency.

  [[nodiscard]] bool is_missing(int row) const { return std::ranges::binary_search(missing_rows, row); }

  [[nodiscard]] bool is_noisy(const Measurement& row) const {
    return std::ranges::any_of(noisy_pairs, [&](const NoisyPair& pair) { return pair.affects(row); });
  }

  bool operator==(const Exclusions&) const = default;
};

inline bool is_missing(std::complex<float> value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

/// For arithmetic in which the missing rows have a weight of 0, which would not remove a NaN.
inline FrameSet zero_missing_values(FrameSet frame) {
  std::ranges::replace_if(frame.volts, is_missing, 0.0F);
  return frame;
}

}  // namespace eit
