#pragma once

#include "protocol/types/frame_set.h"
#include "protocol/types/image_set.h"
#include "protocol/types/sensor.h"
#include "recon/forward/forward_operator.h"

namespace eit {

/// The sensor's own sensitivity matrix, on the grid and with the rows of `table`. Its rows must be those of the table,
/// or of adjacent drive, either all or only the first of each reciprocal pair; else this throws InputError. Its unit
/// and sign are free: each row is scaled to the sum in `row_sums`, the effect of a change that is the same everywhere.
RowMatrix resample_own_sensitivity(const Sensor& sensor, const MeasurementTable& table, Grid grid,
                                   const Eigen::VectorXf& row_sums);

}  // namespace eit
