#pragma once

#include <vector>

#include "config/section.h"
#include "protocol/types/sensor.h"
#include "protocol/types/trend.h"

namespace eit {

/// Reads the list `regions` of `parent`.
std::vector<Region> read_regions(const Section& parent, const Sensor& sensor);

}  // namespace eit
