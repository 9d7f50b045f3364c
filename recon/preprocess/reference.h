#pragma once

#include <Eigen/Core>
#include <vector>

#include "recon/preprocess/preprocessed_frame.h"

namespace eit {

/// The quotient where `denominator` is well above `threshold`, and 1 where it is well below.
template <typename Numerator, typename Denominator>
auto compute_soft_ratio(const Numerator& numerator, const Denominator& denominator, double threshold) {
  const double square = threshold * threshold;
  return ((numerator.array() * denominator.array().conjugate() + square) / (denominator.array().abs2() + square))
      .matrix()
      .eval();
}

/// Compares frame sets with one reference. Each measurement is calibrated by the ratio of the model's value to the
/// reference's, which cancels fixed gains and phases and much of the model's error. The ratio is safe except near a
/// sign change, as under skip drive; there the frequency's common gain stands in. Any thread may call.
class Reference {
 public:
  struct Options {
    /// Values below this fraction of the model's median measurement are near a sign change.
    double min_fraction = 0.2;
    /// The reference differs from the model by a relative error g, which the ratio cancels, and an additive one a,
    /// which it would turn into a false gain. So values below this many times a / g count as near a sign change too. A
    /// well's residual is mostly its depth, which does not spoil the ratio, so there this is 0.
    double additive_error_factor = 4;
    /// g is at least this, since a reference that fits well cannot show it.
    double min_relative_error = 0.067;
    /// Where measurements can have no gains of their own, the residual is the sensor's shape or the objects, and the
    /// ratio would turn it into false gains. So it then applies only above this many times the median residual.
    double residual_factor = 60;
  };

  /// The ratio wherever the model's value is not near a sign change.
  static Options get_plain_ratio_options() { return {.additive_error_factor = 0, .residual_factor = 0}; }

  /// `values` is [measurement, frequency]; `uniform` is the model's empty sensor. Outside `rows`, the model
  /// stands in for `values`.
  Reference(const Eigen::MatrixXcd& values, const Eigen::VectorXd& uniform, const std::vector<int>& rows,
            const Options& options);

  /// Fills all but `noise_limit` and what is about wells. The change is 0 outside `rows`, and not finite if a
  /// frequency has no signal.
  [[nodiscard]] PreprocessedFrame compare(const Eigen::MatrixXcd& values, const std::vector<int>& rows) const;

  /// The reference over its common gain: close to `uniform`.
  [[nodiscard]] const Eigen::MatrixXcd& get_normalized() const { return normalized_; }

  /// `values` at one frequency, in the units of get_normalized().
  [[nodiscard]] Eigen::VectorXcd normalize(const Eigen::MatrixXcd& values, Eigen::Index frequency) const {
    return values.col(frequency) * inverse_gains_[frequency];
  }

 private:
  Eigen::VectorXd uniform_;
  Eigen::VectorXcd inverse_gains_;
  Eigen::MatrixXcd normalized_;
  Eigen::MatrixXcd calibration_;
  Eigen::VectorXd model_errors_;
};

std::vector<int> list_all_rows(Eigen::Index row_count);

}  // namespace eit
