#pragma once

#include <functional>
#include <vector>

#include "recon/forward/forward_operator.h"
#include "recon/forward/well_model.h"

namespace eit {

/// All that is computed ahead for a well. It depends on no measurement, and takes seconds unless it is cached.
struct WellStatistics {
  /// `report_progress` gets a fraction, unless all is cached, and may throw to cancel. `cache` may be null.
  WellStatistics(const Sensor& sensor, const MeasurementTable& table, const std::vector<double>& frequencies_hz,
                 Grid grid, const ByteCache* cache, const std::function<void(double)>& report_progress);

  ForwardOperator forward;
  WellModel model;
  Eigen::MatrixXf drift_factor;  ///< See build_drift_factor().
};

}  // namespace eit
