#pragma once

#include "config/section.h"
#include "protocol/types/sensor.h"
#include "protocol/types/source.h"

namespace eit {

inline constexpr Range kCurrentA{1e-7, 1e-2};
inline constexpr Range kFrequencyHz{100, 1e7};

/// The key `frequencies_hz`: 1 to 16 different ones.
std::vector<double> read_frequencies(const Section& section);

Source read_source(const Section& section, const Sensor& sensor, double max_current_a);

}  // namespace eit
