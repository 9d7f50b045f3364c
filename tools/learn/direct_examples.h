#pragma once

#include "protocol/types/image_set.h"
#include "protocol/types/sensor.h"
#include "recon/nn/redn/learner.h"

namespace eit {

/// Endless examples for DirectNetwork: ellipses and rounded blobs of any contrast, measured by the sensor's nonlinear
/// model, with noise and with errors such as a real sensor has. `table` is of four-electrode measurements.
redn::Examples direct_examples(const Sensor& sensor, const MeasurementTable& table, Grid grid, int seed);

}  // namespace eit
