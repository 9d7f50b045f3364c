#pragma once

#include <string_view>

#include "protocol/types/frame_set.h"

namespace eit {

/// What a raw header calls the magnitudes of this table.
inline constexpr std::string_view kOppositeMagnitudes = "opposite-magnitudes";

/// Current goes from each electrode to the one opposite. Under each drive come U(2) - U(1), U(3) - U(2) ... always from
/// electrode 1, without those that touch a driven electrode.
inline MeasurementTable opposite_table(int electrodes) {
  MeasurementTable table;
  for (int source = 0; source < electrodes; ++source) {
    const int sink = (source + electrodes / 2) % electrodes;
    for (int minus = 0; minus < electrodes; ++minus) {
      const int plus = (minus + 1) % electrodes;
      if (plus != source && plus != sink && minus != source && minus != sink)
        table.push_back({source, sink, plus, minus});
    }
  }
  return table;
}

}  // namespace eit
