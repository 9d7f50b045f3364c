#include "recon/preprocess/wall_error.h"

#include <cmath>
#include <tuple>
#include <vector>

namespace eit {
namespace {

/// [measurement, electrode]: the derivative by each electrode's angle, up to a factor. Between point electrodes on a
/// uniform disc a measurement is a sum of the logarithms of four chords.
Eigen::MatrixXd differentiate_by_position(const Sensor& sensor, const MeasurementTable& table) {
  Eigen::MatrixXd derivatives = Eigen::MatrixXd::Zero(std::ssize(table), sensor.electrodes);
  for (Eigen::Index index = 0; const Measurement& row : table) {
    for (const auto& [driven, sensed, sign] : {std::tuple{row.sink, row.plus, 1},
                                               {row.source, row.minus, 1},
                                               {row.source, row.plus, -1},
                                               {row.sink, row.minus, -1}}) {
      const double slope =
          sign / std::tan((sensor.electrode_angle_rad(driven) - sensor.electrode_angle_rad(sensed)) / 2);
      derivatives(index, driven) += slope;
      derivatives(index, sensed) -= slope;
    }
    ++index;
  }
  return derivatives;
}

}  // namespace

Eigen::MatrixXd build_wall_error_factor(const Sensor& sensor, const MeasurementTable& table,
                                        const ForwardOperator& model, Grid grid, const DataSubspace& subspace) {
  constexpr Grid kCells{32};
  constexpr double kLayerInnerRadius = 0.94;
  constexpr double kLayerToPosition = 0.3;
  std::vector<int> layer_cells;
  for (int cell = 0; cell < kCells.size * kCells.size; ++cell) {
    if (std::hypot(kCells.x(cell % kCells.size), kCells.y(cell / kCells.size)) > kLayerInnerRadius)
      layer_cells.push_back(cell);
  }
  const Eigen::MatrixXd cells = sum_over_cells(model.sensitivity(), grid, grid.size / kCells.size);
  const Eigen::MatrixXd layer = subspace.project(cells(Eigen::placeholders::all, layer_cells));
  const Eigen::MatrixXd positions = subspace.project(differentiate_by_position(sensor, table));
  Eigen::MatrixXd factor(subspace.get_rank(), positions.cols() + layer.cols());
  factor << positions.normalized(), kLayerToPosition * layer.normalized();
  return factor * std::sqrt((subspace.get_weights().array() > 0).count());
}

}  // namespace eit
