#pragma once

#include <string>

namespace eit {

/// What was read back from an instrument, or measured of it. A member is empty or 0 if it is not known.
struct InstrumentState {
  std::string firmware;     ///< The version, where the measured values depend on it.
  std::string switch_type;  ///< As Source::switch_type.
  int amplitude_mv = 0;
  double frame_rate = 0;   ///< Frame sets per second while it measures.
  bool continuous = true;  ///< False in time-lapse, where `frame_rate` is the rate within a burst.

  bool operator==(const InstrumentState&) const = default;
};

}  // namespace eit
