#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>

#include "protocol/types/frame_set.h"
#include "protocol/types/image_set.h"
#include "protocol/types/sensor.h"
#include "protocol/util/byte_cache.h"
#include "recon/math/row_matrix.h"

namespace eit {

/// Predicts a table's measurements, up to one common factor, from the conductivity of each pixel relative to the
/// medium. Pixels are those of Grid::inside_pixels(), in that order; in a well, a pixel fills the imaged layer.
/// Any thread may call.
class ForwardOperator {
 public:
  /// `sample` is one value per row of the table, measured on a nearly uniform sensor, in any unit. A disc's contact
  /// impedance is fitted to it. If it is empty, and in a well, a typical one is assumed. Rows must have four
  /// electrodes, as those of FourTerminal::table() do. Throws InputError if the sensor's own sensitivity matrix does
  /// not fit the table.
  ForwardOperator(const Sensor& sensor, const MeasurementTable& table, Grid grid, std::span<const double> sample = {},
                  const ByteCache* cache = nullptr);
  ~ForwardOperator();

  /// The measurements of the medium alone.
  [[nodiscard]] const Eigen::VectorXd& uniform() const;

  /// [measurement, pixel]: the derivative of `solve` at the medium alone.
  [[nodiscard]] const RowMatrix& sensitivity() const;

  /// The full nonlinear prediction. Equals uniform() where every pixel is 1. With the sensor's own sensitivity
  /// matrix it is linear.
  [[nodiscard]] Eigen::VectorXd solve(std::span<const float> conductivity) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Inverse to each measurement's error, which is part noise, the same for all, and part proportional to its size.
Eigen::VectorXd measurement_weights(const Eigen::VectorXd& uniform);

}  // namespace eit
