#include "drivers/files/vector_reciprocity.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace eit {
namespace {

/// Faulty electrodes spoil up to two thirds of the pairs, and a wrong order nearly all.
constexpr double kErrorQuantile = 1.0 / 3;
/// Reciprocity is broken if the asymmetry and that quantile of the errors exceed these, and the change is smooth: the
/// same quantile of its second differences is below those of the errors and of the first differences. Noise is not
/// smooth, and nor is an unsteady current.
constexpr double kMinBrokenError = 0.002;
constexpr double kMinBrokenAsymmetry = 0.35;

/// Of the values that are not NaN; NaN if there are none.
double compute_quantile(std::vector<double> values, double fraction) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return NAN;
  const auto position = values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size()));
  std::ranges::nth_element(values, position);
  return *position;
}

}  // namespace

std::vector<double> compute_log_ratios(std::span<const double> frame, std::span<const double> reference) {
  std::vector<double> ratios(frame.size());
  for (std::size_t index = 0; index < ratios.size(); ++index) {
    const double ratio = std::log(std::abs(frame[index] / reference[index]));
    ratios[index] = std::isfinite(ratio) ? ratio : NAN;
  }
  const double common = compute_quantile(ratios, 0.5);
  for (double& ratio : ratios) ratio = std::clamp(ratio - common, -1.0, 1.0);
  return ratios;
}

ChangeReciprocity test_change_reciprocity(const VectorPattern& pattern, std::span<const std::vector<double>> frames) {
  MeasurementTable table = pattern.table();
  for (Measurement& row : table) row = to_differential(row, pattern.electrodes);
  std::map<Measurement, std::size_t> first_rows;
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (touches_drive(table[row])) continue;
    const auto [first, is_new] = first_rows.emplace(canonical(table[row]), row);
    if (!is_new) pairs.emplace_back(first->second, row);
  }
  double error_sum = 0, size_sum = 0;
  std::size_t broken_count = 0;
  for (const std::vector<double>& ratios : frames) {
    std::vector<double> errors, first_differences, second_differences;
    for (const auto& [one, other] : pairs) {
      if (std::isnan(ratios[one]) || std::isnan(ratios[other])) continue;
      error_sum += errors.emplace_back(std::abs(ratios[one] - ratios[other]));
      size_sum += std::abs(ratios[one]) + std::abs(ratios[other]);
    }
    for (std::size_t row = 2; row < ratios.size(); ++row) {
      first_differences.push_back(std::abs(ratios[row] - ratios[row - 1]));
      second_differences.push_back(std::abs(ratios[row] - 2 * ratios[row - 1] + ratios[row - 2]));
    }
    const double error = compute_quantile(std::move(errors), kErrorQuantile);
    const double slope = compute_quantile(std::move(first_differences), kErrorQuantile);
    const double roughness = compute_quantile(std::move(second_differences), kErrorQuantile);
    if (error > kMinBrokenError && roughness < std::min(error, slope)) ++broken_count;
  }
  const double asymmetry = size_sum > 0 ? error_sum / size_sum : NAN;
  return {asymmetry, 2 * broken_count > frames.size() && asymmetry > kMinBrokenAsymmetry};
}

}  // namespace eit
