#pragma once

#include <random>

#include "protocol/types/frame_set.h"

namespace eit {

/// The ways in which the emulator and the tests can break a channel.
enum class Defect {
  kLifted,    ///< No current flows in its drives, and it reads 0.
  kFloating,  ///< No current flows in its drives, and it reads whatever it picks up.
  kWeak,      ///< Its contact is so poor that the source saturates, at a quarter of the current. It reads well.
  kShorted,   ///< To the next channel.
  kGrounded,  ///< Shorted to ground, at which the instrument also holds each drive's sink.
  kNoisy,     ///< Its noise is a quarter of the median voltage between neighbours.
  kClipped,   ///< Its range ends at half of its largest reading under other channels' drives.
};

/// Changes a frame set to what the defect would make of it. `table` is single-ended and reads the driven
/// channels too. Shorts redirect the current as they would in the medium.
void inject(Defect defect, int channel, const MeasurementTable& table, FrameSet& frame, std::mt19937& random);

}  // namespace eit
