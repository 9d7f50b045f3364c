#pragma once

#include <cstdint>
#include <vector>

#include "daemon/time.h"
#include "protocol/types/frame_set.h"
#include "protocol/wire/wire.h"

namespace eit {

/// A frame set on its way from acquisition to the worker.
struct Acquired {
  FrameSet frame;
  double elapsed_s;
  std::uint64_t epoch;        ///< See Experiment::Plan.
  Clock::time_point arrived;  ///< When it was read, on a clock that cannot step.
};

/// A burst on its way from acquisition to the BurstStage. It is already numbered and timed.
struct AcquiredBurst {
  wire::Raw header;
  std::vector<std::vector<std::complex<float>>> frames;  ///< A damaged one is empty. At least one is whole.
  std::uint64_t epoch;
  Clock::time_point arrived;
};

}  // namespace eit
