#pragma once

#include <Eigen/Core>
#include <functional>

#include "recon/forward/cache.h"
#include "recon/forward/field_table.h"

namespace eit {

/// The rotationally symmetric shape of a well's liquid.
struct WellGeometry {
  double log_depth = 0;  ///< Of the mean depth over Sensor::height_mm.
  double meniscus = 0;   ///< See Imperfections.

  bool operator==(const WellGeometry&) const = default;
};

/// An empty well's measurements and fields at any geometry, by polynomial interpolation between finite element
/// solutions. Any thread may call.
class WellModel {
 public:
  static constexpr double kMaxLogDepth = 0.7;
  static constexpr double kMinMeniscus = -0.2;
  static constexpr double kMaxMeniscus = 1;

  /// `report_progress` gets a fraction while solving, and may throw to cancel.
  WellModel(const Sensor& sensor, const MeasurementTable& table, const ByteCache* cache,
            const std::function<void(double)>& report_progress);

  [[nodiscard]] Eigen::VectorXd compute_measurements(WellGeometry geometry) const;
  [[nodiscard]] FieldTable compute_fields(WellGeometry geometry) const;

  /// [measurement, parameter]: the derivatives by each electrode's tangential offset, then by each normal one, in mm,
  /// and last by the tilt along x and y, in radians. An offset that all electrodes share is given no effect.
  [[nodiscard]] Eigen::MatrixXd compute_asymmetry_jacobian(WellGeometry geometry) const;

  /// [measurement, 2]: the changes from a fifth, and from five times, the typical contact impedance.
  [[nodiscard]] const Eigen::MatrixXd& get_contact_patterns() const { return contact_patterns_; }
  /// [measurement, 2]: the changes from a thin and from a thick resistive layer over the floor.
  [[nodiscard]] const Eigen::MatrixXd& get_layer_patterns() const { return layer_patterns_; }

 private:
  Sensor sensor_;
  Eigen::MatrixXd measurements_;         ///< [measurement, interpolation node]
  Eigen::MatrixXf fields_;               ///< [value, interpolation node]
  Eigen::MatrixXd asymmetry_jacobians_;  ///< [measurement and parameter, interpolation node]
  Eigen::MatrixXd contact_patterns_;
  Eigen::MatrixXd layer_patterns_;
};

}  // namespace eit
