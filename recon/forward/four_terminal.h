#pragma once

#include <Eigen/Core>
#include <utility>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/sensor.h"

namespace eit {

/// Turns what an instrument reports into four-electrode measurements, which hardly depend on contact impedance.
/// Single-ended rows give U(j) - U(j+1) of neighbouring electrodes; differential rows pass through; rows that touch a
/// driven electrode are dropped, as are single-ended channels beyond the sensor's electrodes. Any thread may call.
class FourTerminal {
 public:
  /// Throws InputError if `reported` is for another number of electrodes, or leaves no measurement.
  FourTerminal(const Sensor& sensor, const MeasurementTable& reported);

  /// For any layout. If it holds magnitudes, each takes the sign that it has in the empty sensor, whose `impedance` is
  /// an ElectrodeModel's. Rows that are near zero there are dropped, since an object could flip their sign unseen.
  FourTerminal(const Sensor& sensor, const Layout& layout, const Eigen::MatrixXd& impedance);

  [[nodiscard]] bool magnitudes() const { return expected_.size() > 0; }

  /// Gives magnitudes their signs. One that is 0, as after an overflow, takes the value of its twin: the same
  /// measurement with the current reversed. Other frame sets, and restored ones, stay as they are.
  [[nodiscard]] FrameSet restored(FrameSet frame) const;

  /// Replaces each magnitude that is 0 by its twin, times the ratio of the two in `reference`. Use it before `restored`
  /// where there is a reference: on a healthy Spectra most twins differ by over a factor of 2.
  [[nodiscard]] FrameSet fill_missing(FrameSet frame, const FrameSet& reference) const;

  /// In the reported order, and in electrodes: the sensor's channel map has been applied.
  [[nodiscard]] const MeasurementTable& table() const;

  /// [measurement, frequency]
  [[nodiscard]] Eigen::MatrixXcd values(const FrameSet& frame) const;

 private:
  /// Rows of the reported table; `minus` is kGround where `plus` is a difference already.
  struct Rows {
    int plus;
    int minus;
  };

  [[nodiscard]] Eigen::MatrixXcd differences(const FrameSet& frame) const;

  MeasurementTable table_;
  std::vector<Rows> rows_;
  Eigen::Index reported_rows_;
  Eigen::VectorXd expected_;  ///< For magnitudes, by row of `table_`.
  std::vector<std::pair<int, int>> twins_;
};

}  // namespace eit
