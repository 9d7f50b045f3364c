#include "recon/analysis/logistic_fit.h"

#include <Eigen/LU>
#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "recon/analysis/least_squares.h"
#include "recon/analysis/statistics.h"

namespace eit {
namespace {

/// Midpoints are searched up to this many natural-log units beyond the tested doses.
constexpr double kLogDoseMargin = 7;

/// The parameters are asin(log(hill) / log(kMaxHillSlope)) and, unless it is fixed, log(midpoint). The bottom is
/// linear, and is eliminated by variable projection.
class LogisticProblem {
 public:
  LogisticProblem(std::span<const DosePoint> points, double min_bottom, std::optional<double> fixed_log_midpoint = {})
      : points_(points), min_bottom_(min_bottom), fixed_log_midpoint_(fixed_log_midpoint) {}

  /// Levenberg-Marquardt, from the best node of a grid.
  [[nodiscard]] LogisticCurve solve() const {
    constexpr int kSlopeSteps = 4;
    const int midpoint_steps = fixed_log_midpoint_ ? 0 : 40;
    const auto [lowest, highest] = std::ranges::minmax(points_, {}, &DosePoint::dose);
    std::vector<double> best(fixed_log_midpoint_ ? 1 : 2);
    std::vector<double> node = best;
    double min_cost = std::numeric_limits<double>::infinity();
    for (int slope_index = -kSlopeSteps; slope_index <= kSlopeSteps; ++slope_index) {
      node[0] = 0.3 * slope_index;
      for (int index = 0; index <= midpoint_steps; ++index) {
        if (midpoint_steps > 0) {
          node[1] = std::lerp(std::log(lowest.dose) - 2, std::log(highest.dose) + 2, 1.0 * index / midpoint_steps);
        }
        if (const double cost = compute_cost(make_curve(node)); cost < min_cost) {
          min_cost = cost;
          best = node;
        }
      }
    }
    return make_curve(
        minimize_squares([&](const auto& parameters) { return compute_residuals(make_curve(parameters)); }, best));
  }

  [[nodiscard]] double compute_cost(const LogisticCurve& curve) const {
    double cost = 0;
    for (const double residual : compute_residuals(curve)) cost += residual * residual;
    return cost;
  }

 private:
  [[nodiscard]] std::vector<double> compute_residuals(const LogisticCurve& curve) const {
    std::vector<double> residuals;
    residuals.reserve(points_.size());
    for (const auto& [dose, response] : points_) residuals.push_back(curve.evaluate(dose) - response);
    return residuals;
  }

  [[nodiscard]] LogisticCurve make_curve(const std::vector<double>& parameters) const {
    LogisticCurve curve{.midpoint = std::exp(fixed_log_midpoint_ ? *fixed_log_midpoint_ : parameters[1]),
                        .hill = std::pow(kMaxHillSlope, std::sin(parameters[0]))};
    double projection = 0;
    double norm = std::numeric_limits<double>::min();
    for (const auto& [dose, response] : points_) {
      const double effect = 1 - curve.evaluate(dose);
      projection += effect * (1 - response);
      norm += effect * effect;
    }
    curve.bottom = std::clamp(1 - projection / norm, min_bottom_, 1.0);
    return curve;
  }

  std::span<const DosePoint> points_;
  double min_bottom_;
  std::optional<double> fixed_log_midpoint_;
};

/// One well in the model linearised at the fit.
struct LinearizedWell {
  /// By log(midpoint), hill, bottom and the scale of all responses. Factors common to all wells are omitted.
  Eigen::Vector4d gradient;
  double fitted = 1;
  double residual = 0;
};

/// The inverse of the normal matrix of the first `parameter_count` parameters, padded with zeros.
Eigen::Matrix4d invert_normal_matrix(std::span<const LinearizedWell> wells, int parameter_count) {
  Eigen::Matrix4d normal = 1e-10 * Eigen::Matrix4d::Identity();
  for (const LinearizedWell& well : wells) {
    for (int row = 0; row < parameter_count; ++row) {
      for (int column = 0; column < parameter_count; ++column) {
        normal(row, column) += well.gradient[row] * well.gradient[column];
      }
    }
  }
  Eigen::Matrix4d inverse = normal.inverse();
  for (int index = parameter_count; index < 4; ++index) inverse(index, index) = 0;
  return inverse;
}

/// A well's variance, as a function of its fitted response.
struct VarianceFunction {
  double additive = 1;
  double proportional = 0;

  [[nodiscard]] double evaluate(double fitted) const { return additive + proportional * fitted * fitted; }
};

/// Non-negative, by iteratively reweighted regression of the squared residuals. The scale is refitted first, so that
/// they do not contain the error of the control mean.
VarianceFunction fit_variance_function(std::span<const LinearizedWell> wells) {
  // Bounds the ratio of the weights, since the residuals at small responses also hold the errors of the fit.
  constexpr double kMinRelativeVariance = 0.1;
  const Eigen::Matrix4d inverse = invert_normal_matrix(wells, 4);
  Eigen::Vector4d step = Eigen::Vector4d::Zero();
  for (const LinearizedWell& well : wells) step += inverse * well.gradient * well.residual;

  VarianceFunction variance;
  for (int iteration = 0; iteration < 4 && variance.evaluate(1) > 0; ++iteration) {
    Eigen::Matrix2d normal = 1e-12 * Eigen::Matrix2d::Identity();
    Eigen::Vector2d right_side = Eigen::Vector2d::Zero();
    for (const auto& [gradient, fitted, residual] : wells) {
      const Eigen::Vector2d basis(1, fitted * fitted);
      const double weight = std::pow(variance.evaluate(fitted) / variance.evaluate(1) + kMinRelativeVariance, -2);
      const double leverage = gradient.dot(inverse * gradient);
      normal += weight * (1 - leverage) * basis * basis.transpose();
      right_side += weight * std::pow(residual - gradient.dot(step), 2) * basis;
    }
    const Eigen::Vector2d solution = normal.inverse() * right_side;
    variance = {solution[0], solution[1]};
    if (solution[0] < 0) variance = {0, right_side[1] / normal(1, 1)};
    if (solution[1] < 0) variance = {right_side[0] / normal(0, 0), 0};
  }
  return variance;
}

std::vector<LinearizedWell> linearize_wells(const LogisticCurve& curve, std::span<const DosePoint> points,
                                            std::span<const double> control_responses) {
  std::vector<LinearizedWell> wells;
  wells.reserve(points.size() + control_responses.size());
  for (const auto& [dose, response] : points) {
    const double fraction = LogisticCurve{curve.midpoint, curve.hill, 0}.evaluate(dose);
    const double slope = fraction * (1 - fraction);
    const double fitted = curve.evaluate(dose);
    wells.emplace_back(Eigen::Vector4d(slope, slope * std::log(dose / curve.midpoint), 1 - fraction, fitted), fitted,
                       response - fitted);
  }
  for (const double response : control_responses) wells.emplace_back(Eigen::Vector4d(0, 0, 0, 1), 1, response - 1);
  return wells;
}

/// The variance of independent, equally noisy wells that would give the midpoint its sandwich variance, in a fit of the
/// first `parameter_count` parameters.
double compute_effective_variance(std::span<const LinearizedWell> wells, const VarianceFunction& variance,
                                  std::size_t control_count, int parameter_count) {
  const Eigen::Matrix4d inverse = invert_normal_matrix(wells, parameter_count);
  double well_variance = 0;
  double control_influence = 0;
  double influence_norm = 0;
  for (const LinearizedWell& well : wells) {
    const double influence = inverse.col(0).dot(well.gradient);
    well_variance += influence * influence * variance.evaluate(well.fitted);
    control_influence += influence * well.fitted;
    influence_norm += influence * influence;
  }
  const double control_variance = variance.evaluate(1) / control_count;
  return (well_variance + control_influence * control_influence * control_variance) / influence_norm;
}

}  // namespace

LogisticCurve fit_logistic(std::span<const DosePoint> points, double min_bottom) {
  return LogisticProblem(points, min_bottom).solve();
}

std::pair<double, double> compute_midpoint_interval(const LogisticCurve& curve, std::span<const DosePoint> points,
                                                    std::span<const double> control_responses) {
  constexpr double kMinVariance = 1e-10;  // Noise-free data leave only the solver's tolerance.
  constexpr double kScanStep = 0.5;
  const double t = compute_t_quantile(points.size() - 3 + control_responses.size() - 1);
  const double min_cost = LogisticProblem(points, 0).compute_cost(curve);
  const std::vector<LinearizedWell> wells = linearize_wells(curve, points, control_responses);
  const VarianceFunction variance = fit_variance_function(wells);
  const double free_bottom_variance = compute_effective_variance(wells, variance, control_responses.size(), 3);
  const double fixed_bottom_variance = compute_effective_variance(wells, variance, control_responses.size(), 2);
  if (!std::isfinite(free_bottom_variance + fixed_bottom_variance)) return {0, std::numeric_limits<double>::infinity()};
  const auto is_inside = [&](double log_midpoint) {
    const LogisticProblem problem(points, 0, log_midpoint);
    const LogisticCurve profiled = problem.solve();
    const double effective_variance = profiled.bottom > 0 ? free_bottom_variance : fixed_bottom_variance;
    return problem.compute_cost(profiled) <= min_cost + t * t * (effective_variance + kMinVariance);
  };
  // The profile can have several minima, so the scan for the outermost crossing starts outside.
  const auto find_end = [&](double tested_dose, double direction) {
    const double estimate = std::log(curve.midpoint);
    double outside = std::log(tested_dose) + direction * kLogDoseMargin;
    if (direction * (outside - estimate) <= 0 || is_inside(outside)) {
      return direction > 0 ? std::numeric_limits<double>::infinity() : 0.0;
    }
    while (direction * (outside - estimate) > kScanStep) {
      const double next = outside - direction * kScanStep;
      if (is_inside(next)) return std::exp(bisect(next, outside, is_inside));
      outside = next;
    }
    return std::exp(bisect(estimate, outside, is_inside));
  };
  const auto [lowest, highest] = std::ranges::minmax(points, {}, &DosePoint::dose);
  return {find_end(lowest.dose, -1), find_end(highest.dose, 1)};
}

}  // namespace eit
