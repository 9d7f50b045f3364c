#include "recon/analysis/statistics.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

namespace eit {

double compute_t_quantile(std::size_t degrees_of_freedom) {
  if (degrees_of_freedom == 0) return std::numeric_limits<double>::quiet_NaN();
  // With t = sqrt(dof) tan(angle), the density is proportional to cos(angle)^(dof - 1).
  const auto integrate_density = [&](double angle) {
    const bool is_odd = degrees_of_freedom % 2 == 1;
    double integral = is_odd ? angle : std::sin(angle);
    for (std::size_t power = is_odd ? 2 : 3; power < degrees_of_freedom; power += 2) {
      integral = (std::pow(std::cos(angle), power - 1) * std::sin(angle) + (power - 1) * integral) / power;
    }
    return integral;
  };
  const double target = 0.95 * integrate_density(std::numbers::pi / 2);
  const double angle = bisect(0, std::numbers::pi / 2, [&](double x) { return integrate_density(x) < target; });
  return std::sqrt(degrees_of_freedom) * std::tan(angle);
}

SampleStatistics compute_statistics(std::span<const double> values) {
  const std::size_t count = values.size();
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double square_sum = 0;
  for (const double value : values) square_sum += (value - mean) * (value - mean);
  const double sd = count > 1 ? std::sqrt(square_sum / (count - 1)) : std::numeric_limits<double>::quiet_NaN();
  return {count, mean, sd, compute_t_quantile(count - 1) * sd / std::sqrt(count)};
}

}  // namespace eit
