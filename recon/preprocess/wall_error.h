#pragma once

#include <Eigen/Core>

#include "recon/preprocess/data_subspace.h"

namespace eit {

/// A factor L, [coordinate, pattern], of the covariance L L^T of a disc's errors at the wall: each electrode's
/// position, and the contact layer around the electrodes. Before projection, its mean variance over the whitened
/// measurements is about 1.
Eigen::MatrixXd build_wall_error_factor(const Sensor& sensor, const MeasurementTable& table,
                                        const ForwardOperator& model, Grid grid, const DataSubspace& subspace);

}  // namespace eit
