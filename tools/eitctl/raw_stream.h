#pragma once

#include <string>
#include <vector>

#include "config/settings.h"
#include "protocol/types/frame_set.h"
#include "tools/eitctl/wells.h"

namespace eit {

struct RawSample {
  std::string well;
  Layout layout;
  double current_a = 0;
  std::vector<FrameSet> frames;
  std::string problem;  ///< Why too few frame sets came, in sentences; empty if enough did.
};

/// For each chosen well, frame sets that the running daemon measures from now on: 20, or as many as come in 3 s, but at
/// least 3. In time-lapse it asks for 3 bursts at once. Throws InputError if no daemon answers, or if it gets none from
/// any of those wells.
std::vector<RawSample> sample_raw(const Settings& settings, const WellNames& wells);

}  // namespace eit
