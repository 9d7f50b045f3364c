#pragma once

// The text of the files that Sciospec's software saves: a .eit file per frame set, and a .setUp file beside them.

#include <complex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/types/frame_set.h"

namespace eit {

/// What a frame set's values are. A .setUp file gives all of it but the frequencies.
struct SciospecPattern {
  std::vector<double> frequencies_hz;
  std::vector<std::pair<int, int>> drives;  ///< Electrodes from 0.
  std::vector<int> channels;                ///< Of each pair of columns, from 0.
  int measure_mode = 1;                     ///< 1 is single-ended; 2, 3 and 4 are differential with skip 0, 2 and 4.
  int boundary = 1;                         ///< Differential pairs wrap round 1: each 16 channels, or 2: all of them.

  /// The channel that is subtracted from `channel`, or kGround.
  [[nodiscard]] int partner(int channel) const;

  /// Indices into `channels`: all of them, less the differential pairs that reach past the driven electrodes.
  [[nodiscard]] std::vector<std::size_t> columns_used() const;

  [[nodiscard]] Layout layout() const;

  bool operator==(const SciospecPattern&) const = default;
};

struct SciospecFrame {
  SciospecPattern pattern;
  double current_a = 0;
  double frame_rate = 0;
  std::vector<std::complex<float>> volts;  ///< [frequency, drive, column used]
};

/// The frequencies of a sweep, in Hz.
std::vector<double> compute_sweep(double first_hz, double last_hz, int count, bool logarithmic);

/// `setup` supplies what a short header lacks. Throws InputError, which begins with `name`.
SciospecFrame parse_sciospec_frame(std::string_view text, const std::string& name, const SciospecPattern& setup = {});

/// The format has no specification, so rows that are not understood are passed over.
SciospecPattern parse_sciospec_setup(std::string_view text);

}  // namespace eit
