#pragma once

#include <Eigen/Core>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"
#include "protocol/types/sensor.h"

namespace eit {

/// Between the electrodes of the empty sensor, from a coarse model.
Eigen::MatrixXd empty_impedance(const Sensor& sensor);

/// Holds four-terminal measurements against a coarse model of the empty sensor. Objects move them far from it, so it
/// only finds what no object can do. `values` is one frequency. Any thread may call.
class Expectation {
 public:
  using Values = Eigen::Ref<const Eigen::VectorXd>;

  /// `impedance` is from empty_impedance. The tests of pairs and electrodes use only `rows`.
  Expectation(const Eigen::MatrixXd& impedance, MeasurementTable table, const std::vector<int>& rows);

  /// `values` over the model's, as the median over the larger of `rows`; 0 without any signal.
  [[nodiscard]] double fit_scale(const Values& values, const std::vector<int>& rows) const;

  /// True if nearly all of `rows` that the model does not put near 0 have its sign, or nearly all the opposite one.
  [[nodiscard]] bool has_model_signs(const Values& values, const std::vector<int>& rows) const;

  /// The size of the median measurement, going by `rows`, of which there must be one.
  [[nodiscard]] double typical(const Values& values, const std::vector<int>& rows) const;

  /// The mean error of the model over `rows`, at its best scale. Each is a share of its measurement or of the median
  /// one, whichever is larger, and counts as 1 at most.
  [[nodiscard]] double misfit(const Values& values, const std::vector<int>& rows) const;

  /// Adds to `faults` the electrodes of pairs that read or drive next to nothing. One such pair of neighbours is a
  /// short; an electrode with only such pairs is lifted.
  void find_dead(const Values& values, Faults& faults) const;

  /// The electrodes whose drives with good partners all deliver less than `share` of the median drive's current.
  [[nodiscard]] std::vector<int> weak_drivers(const Values& values, double share, const Faults& faults) const;

  /// How far an electrode's potential lies from where its two neighbours put it, on average over the good drives. At
  /// 1 it has reached one of theirs, which is as far as an object can push it.
  [[nodiscard]] double stray(const Values& values, double typical, int electrode, const Faults& faults) const;

 private:
  /// Two electrodes, and the rows in which they drive, or those in which they measure.
  struct Pair {
    int one;
    int other;
    std::vector<int> rows;
  };

  /// Two rows of one drive that meet at an electrode.
  struct Corner {
    int first;
    int second;
  };

  [[nodiscard]] std::vector<double> strengths(const Values& values, const std::vector<Pair>& pairs) const;
  void blame(const std::vector<Pair>& pairs, const std::vector<double>& strengths, Faults& faults) const;

  int electrodes_;
  MeasurementTable table_;
  Eigen::VectorXd uniform_;
  double typical_;
  Eigen::VectorXd weights_;
  std::vector<Pair> drives_;
  std::vector<Pair> senses_;
  std::vector<std::vector<Corner>> corners_;  ///< By electrode.
  std::vector<std::vector<int>> readings_;    ///< Rows, by electrode.
};

}  // namespace eit
