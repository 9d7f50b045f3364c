#pragma once

// Minimises  sum_i (response_i - f(dose_i))^2,  f(d) = bottom + (1 - bottom) / (1 + (d / midpoint)^hill),
// with min_bottom <= bottom <= 1 and 1 / kMaxHillSlope <= hill <= kMaxHillSlope.

#include <cmath>
#include <span>
#include <utility>

namespace eit {

inline constexpr double kMaxHillSlope = 10;

struct DosePoint {
  double dose = 0;  ///< Positive.
  double response = 0;
};

struct LogisticCurve {
  double midpoint = 1;
  double hill = 1;
  double bottom = 0;

  [[nodiscard]] double evaluate(double dose) const {
    return bottom + (1 - bottom) / (1 + std::pow(dose / midpoint, hill));
  }
};

/// `points` are one for each well, at three or more doses.
LogisticCurve fit_logistic(std::span<const DosePoint> points, double min_bottom);

/// The 95% profile-likelihood interval of the midpoint, for a `curve` fitted to `points` with a `min_bottom` of 0.
/// `control_responses` have the mean 1; the error of that mean, which scales all `points`, is included. A well's
/// variance is a + b f^2, with a and b estimated from the residuals. An end that the data do not bound is 0 or
/// infinity.
std::pair<double, double> compute_midpoint_interval(const LogisticCurve& curve, std::span<const DosePoint> points,
                                                    std::span<const double> control_responses);

}  // namespace eit
