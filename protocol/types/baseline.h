#pragma once

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"

namespace eit {

/// The mean of several frame sets, and the electrodes that were bad in them.
struct Baseline {
  FrameSet mean;
  Faults faults;
  int frames = 0;
};

}  // namespace eit
