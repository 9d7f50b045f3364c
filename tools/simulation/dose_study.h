#pragma once

#include <algorithm>
#include <cmath>

namespace eit {

/// Spheroids that are seeded at 0 h and grow exponentially. From kDosingHours on, a dose lowers the growth rate, below
/// 0 if need be, so that the living volume at kEndHours over that of a control is a logistic function of the dose.
struct DoseStudy {
  static constexpr double kDosingHours = 24;
  static constexpr double kEndHours = 72;
  static constexpr double kDoublingHours = 24;
  static constexpr double kBottom = 0.1;  ///< The response to an infinite dose.

  double ic50 = 2;  ///< In the unit of the doses.
  double hill = 1.5;

  [[nodiscard]] double compute_response(double dose) const {
    return kBottom + (1 - kBottom) / (1 + std::pow(dose / ic50, hill));
  }

  /// The living volume over that at seeding.
  [[nodiscard]] double compute_volume_ratio(double dose, double hours) const {
    const double exposure = std::max(0.0, hours - kDosingHours) / (kEndHours - kDosingHours);
    return std::exp2(hours / kDoublingHours) * std::pow(compute_response(dose), exposure);
  }
};

}  // namespace eit
