#pragma once

// The description of a file's measurements that tables, KIT4 and KTC files and Sciospec's HDF5 are all read through.

#include <complex>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "drivers/files/input.h"

namespace eit {

inline constexpr std::size_t kMaxMeasurementCount = 1 << 16;
inline constexpr int kMaxChannelCount = 256;

/// The meaning of one stored value.
struct PatternEntry {
  Measurement electrodes;
  double frequency_hz = 1;
  float scale = 1;  ///< Multiplies the value. 0 leaves it out.
};

/// An entry for each value of a frame set, in the order of the file.
using MeasurementPattern = std::vector<PatternEntry>;

/// A drive's currents or a measurement's weights: +weight at `plus`, and -weight at `minus`.
struct ElectrodePair {
  int plus = kGround;
  int minus = kGround;
  float weight = 0;
};

/// From a weight for each electrode, of which NaN counts as 0. All zeros give the weight 0, and a single weight gives
/// a pair with kGround. Empty for anything else but two equal and opposite weights.
std::optional<ElectrodePair> find_electrode_pair(std::span<const float> weights);

/// Returns a value for each entry of the pattern, for the frame set of this index. May throw InputError.
using FrameLoader = std::function<std::vector<std::complex<float>>(std::size_t)>;

/// Sets `info.layout` to the pattern's measurements and frequencies, in the order in which they first occur. A
/// combination of the two that the pattern lacks is NaN. The scaled values are those of the current `info.current_a`.
/// Throws InputError, which begins with `name`, if the pattern is empty, too large, or partly single-ended.
std::unique_ptr<Input> make_pattern_input(InputInfo info, const std::string& name, const MeasurementPattern& pattern,
                                          FrameLoader load_frame);

}  // namespace eit
