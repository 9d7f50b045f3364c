#pragma once

#include <array>

#include "config/settings.h"
#include "tools/eitctl/wells.h"

namespace eit {

/// Prints a report on the running daemon's electrodes, frequencies and range, for each chosen well. False if something
/// is bad.
bool check_sensors(const Settings& settings, const WellNames& wells);

/// Asks for a probe at two electrodes, numbered from 1, and prints whether the images are the right way round, or
/// else which settings make them so. False unless they are. On a plate, `wells` must be one.
bool check_orientation(Settings settings, const WellNames& wells, std::array<int, 2> electrodes);

}  // namespace eit
