#pragma once

#include <algorithm>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"

namespace eit {

inline bool is_bad(Fault fault) { return fault != Fault::kNone; }

inline int count_bad(const Faults& faults) { return static_cast<int>(std::ranges::count_if(faults, is_bad)); }

/// Gives the electrodes that are good in `faults` the faults that they have in `more`.
inline void add_faults(Faults& faults, const Faults& more) {
  for (std::size_t electrode = 0; electrode < more.size(); ++electrode) {
    if (!is_bad(faults[electrode])) faults[electrode] = more[electrode];
  }
}

/// The rows of a four-terminal table that use no bad electrode.
inline std::vector<int> good_rows(const MeasurementTable& table, const Faults& faults) {
  std::vector<int> rows;
  rows.reserve(table.size());
  const auto bad = [&](int electrode) { return is_bad(faults[electrode]); };
  for (int index = 0; index < std::ssize(table); ++index) {
    const Measurement& row = table[index];
    if (!bad(row.source) && !bad(row.sink) && !bad(row.plus) && !bad(row.minus)) rows.push_back(index);
  }
  return rows;
}

}  // namespace eit
