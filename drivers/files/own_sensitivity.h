#pragma once

#include "protocol/types/sensor.h"

namespace eit {

/// Reads the sensitivity matrix and the pixel positions that the sensor's settings name into `own_sensitivity`; does
/// nothing if they name none. Programs call it once, after reading the settings. Throws InputError.
void load_own_sensitivity(Sensor& sensor);

}  // namespace eit
