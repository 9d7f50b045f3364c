#pragma once

#include "protocol/types/frame_set.h"
#include "protocol/types/image_set.h"
#include "protocol/types/sensor.h"

namespace eit {

/// Turns relative changes into the voltages that they would give on the model's own uniform sensor, so that the
/// pipeline treats them like any measurement.
class RelativeChanges {
 public:
  /// Every row of the layout must have four electrodes.
  RelativeChanges(const Sensor& sensor, const Layout& layout, Grid grid);

  [[nodiscard]] const FrameSet& baseline() const { return baseline_; }

  void to_volts(FrameSet& changes) const;

 private:
  FrameSet baseline_;
};

}  // namespace eit
