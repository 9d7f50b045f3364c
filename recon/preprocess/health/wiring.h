#pragma once

#include <array>
#include <optional>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/sensor.h"
#include "recon/preprocess/health/inspector.h"

namespace eit {

/// A channel map under which a frame set of the empty sensor fits the model far better, if swapping up to four pairs
/// of wires gives one. Not tried beyond 32 electrodes. `inspector` is that of `sensor` and `layout`.
std::optional<std::vector<int>> better_channel_map(const Inspector& inspector, const Sensor& sensor,
                                                   const Layout& layout, const FrameSet& frame, int frequency);

/// The one small object that best explains the change between two frame sets.
struct Sighting {
  double angle_rad;
  double radius;  ///< In sensor radii.
  double match;   ///< The correlation of its effect with the change, from 0 to 1.
};

/// Leaves out the electrodes that are bad in `faults`. Builds a forward model, which takes a moment.
Sighting locate_probe(const Sensor& sensor, const Layout& layout, const Faults& faults, const FrameSet& without,
                      const FrameSet& with, int frequency);

/// False for two electrodes so nearly in line with the centre that they look the same in a mirror.
bool tells_mirror(const Sensor& sensor, std::array<int, 2> electrodes);

/// The sensor as it really is, given that a probe held where `sensor` puts two electrodes showed at these angles: the
/// same, turned by whole electrodes, or mirrored too. Nothing if no turn or mirror explains both.
std::optional<Sensor> reoriented(const Sensor& sensor, std::array<int, 2> electrodes, std::array<double, 2> seen_rad);

int nearest_electrode(const Sensor& sensor, double angle_rad);

/// The channel map that gives `sensor` the images of `real`, which is `sensor` turned or mirrored.
std::vector<int> equivalent_channel_map(const Sensor& sensor, const Sensor& real);

}  // namespace eit
