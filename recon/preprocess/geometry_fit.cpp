#include "recon/preprocess/geometry_fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "recon/math/dense.h"
#include "recon/math/median.h"
#include "recon/math/symmetric.h"

namespace eit {
namespace {

constexpr double kDerivativeStep = 1e-4;

/// [measurement, parameter]: the forward differences of `compute`, whose result at `geometry` is `value`.
Eigen::MatrixX2d differentiate(const auto& compute, WellGeometry geometry, const Eigen::VectorXd& value) {
  Eigen::MatrixX2d moved(value.size(), 2);
  moved << compute({geometry.log_depth + kDerivativeStep, geometry.meniscus}),
      compute({geometry.log_depth, geometry.meniscus + kDerivativeStep});
  return (moved.colwise() - value) / kDerivativeStep;
}

/// Filters `count` values around a circle: 1 / (1 + (harmonic / cutoff_harmonic)^12).
Eigen::MatrixXd make_low_pass_filter(Eigen::Index count, double cutoff_harmonic) {
  const auto size = static_cast<double>(count);
  const Eigen::ArrayXXd indices = Eigen::ArrayXd::LinSpaced(count, 0, size - 1).replicate(1, count);
  const Eigen::ArrayXXd angles = 2 * std::numbers::pi / size * (indices - indices.transpose());
  Eigen::ArrayXXd filter = Eigen::ArrayXXd::Zero(count, count);
  for (int index = 0; index < count; ++index) {
    const double harmonic = std::min<double>(index, size - index);
    filter += (harmonic * angles).cos() / (1 + std::pow(harmonic / cutoff_harmonic, 12));
  }
  return filter / size;
}

/// The posterior mean of the parameters of WellModel::compute_asymmetry_jacobian(), under a Gaussian prior.
Eigen::VectorXd fit_asymmetry(const WellModel& model, const GeometryFit& fit, const Eigen::VectorXcd& values,
                              const Eigen::VectorXd& weights, AsymmetryFactors factors) {
  constexpr double kOffsetSdMm = 0.03, kTiltSdRad = 0.012;
  constexpr double kMinModelError = 0.003;  // Of a weighted measurement.
  Eigen::MatrixXd jacobian = weights.asDiagonal() * model.compute_asymmetry_jacobian(fit.geometry);
  Eigen::VectorXd sds = Eigen::VectorXd::Constant(jacobian.cols(), kOffsetSdMm);
  sds.tail<2>().setConstant(kTiltSdRad);
  jacobian *= sds.asDiagonal();
  const Eigen::VectorXd residual =
      weights.cwiseProduct(values.real() / fit.scale - model.compute_measurements(fit.geometry));
  const auto solve = [&](double model_error) -> Eigen::VectorXd {
    Eigen::MatrixXd normal = multiply_transposed(jacobian, jacobian);
    normal.diagonal().array() += model_error * model_error;
    return solve_symmetric(normal, jacobian.transpose() * residual);
  };
  // Errors that the parameters cannot explain, such as a gain of each measurement, shrink them.
  const double error = (residual - jacobian * solve(kMinModelError)).norm() / std::sqrt((weights.array() > 0).count());
  Eigen::VectorXd parameters = sds.cwiseProduct(solve(std::max(kMinModelError, error)));
  const Eigen::Index count = parameters.size() / 2 - 1;
  auto offsets = Eigen::MatrixXd::Map(parameters.data(), count, 2);
  offsets *= factors.offsets;
  if (factors.cutoff_harmonic) offsets = multiply(make_low_pass_filter(count, *factors.cutoff_harmonic), offsets);
  parameters.tail<2>() *= factors.tilt;
  return parameters;
}

}  // namespace

GeometryFit fit_geometry(const WellModel& model, const Eigen::VectorXcd& values, const Eigen::VectorXd& weights,
                         const GeometryFitOptions& options) {
  constexpr int kIterationCount = 4;
  const auto predict = [&](WellGeometry geometry) { return model.compute_measurements(geometry); };
  const Eigen::VectorXd nominal = predict({}), weighted_nominal = weights.cwiseAbs2().cwiseProduct(nominal);
  const std::complex<double> gain = weighted_nominal.dot(values) / weighted_nominal.dot(nominal);
  const Eigen::VectorXd row_weights = weights / options.model_error;
  const Eigen::VectorXd data = row_weights.cwiseProduct((values * (1.0 / gain)).real());
  const Eigen::MatrixXd contact_patterns = model.get_contact_patterns() * options.contact_sd;
  // The parameters are the logarithm of the scale, the geometry, and c.
  using Parameters = Eigen::Vector<double, 5>;
  const Parameters precision{0, std::pow(options.log_depth_sd, -2), std::pow(options.meniscus_sd, -2), 1, 1};
  const Parameters mean{0, options.mean.log_depth, options.mean.meniscus, 0, 0};

  Parameters parameters = mean;
  Eigen::MatrixXd jacobian(values.size(), parameters.size());
  for (int iteration = 0;; ++iteration) {
    const WellGeometry geometry{parameters[1], parameters[2]};
    const Eigen::VectorXd predicted = predict(geometry);
    const Eigen::VectorXd fitted = row_weights.cwiseProduct(predicted + contact_patterns * parameters.tail<2>());
    const double scale = fitted.dot(data) / fitted.squaredNorm();
    const GeometryFit fit{geometry, scale * std::abs(gain)};
    if (iteration == kIterationCount) return fit;
    jacobian << fitted, row_weights.asDiagonal() * differentiate(predict, geometry, predicted),
        row_weights.asDiagonal() * contact_patterns;
    jacobian *= scale;
    Eigen::MatrixXd normal = jacobian.transpose().lazyProduct(jacobian);
    normal.diagonal() += precision;
    const Parameters descent =
        jacobian.transpose() * (data - scale * fitted) - precision.cwiseProduct(parameters - mean);
    const Eigen::VectorXd step = solve_symmetric(normal, descent);
    if (!step.allFinite()) return fit;
    parameters += step;
    parameters[1] = std::clamp(parameters[1], -WellModel::kMaxLogDepth, WellModel::kMaxLogDepth);
    parameters[2] = std::clamp(parameters[2], WellModel::kMinMeniscus, WellModel::kMaxMeniscus);
  }
}

GeometryReference::GeometryReference(const WellModel& model, const Eigen::VectorXcd& values,
                                     const Eigen::VectorXd& uniform, Eigen::VectorXd weights, std::vector<int> rows,
                                     AsymmetryFactors factors)
    : model_(model),
      weights_(std::move(weights)),
      rows_(std::move(rows)),
      fit_(fit_geometry(model, values, weights_, {})),
      asymmetry_(fit_asymmetry(model, fit_, values, weights_, factors)),
      reference_(predict_measurements(fit_.geometry), uniform, rows_, Reference::get_plain_ratio_options()),
      fitted_(fit_.scale * model.compute_measurements(fit_.geometry)),
      calibration_(compute_soft_ratio(fitted_, values, Reference::Options{}.min_fraction * median(fitted_.cwiseAbs()))),
      offset_(fitted_ - calibration_.cwiseProduct(values)) {}

GeometryFit GeometryReference::fit_frame(const Eigen::VectorXcd& values, double common_gain) const {
  // The baseline's own error cancels in the ratio.
  return fit_geometry(model_, calibration_.cwiseProduct(values) + common_gain * offset_, weights_,
                      {.model_error = 0.002, .mean = fit_.geometry, .meniscus_sd = 0.08, .contact_sd = 0.15});
}

Eigen::VectorXd GeometryReference::predict_measurements(WellGeometry geometry) const {
  return model_.compute_measurements(geometry) + model_.compute_asymmetry_jacobian(geometry) * asymmetry_;
}

Eigen::VectorXd GeometryReference::compare_measurements(const Eigen::VectorXd& predicted) const {
  return reference_.compare(predicted, rows_).change.real();
}

Eigen::VectorXd GeometryReference::compute_change(WellGeometry geometry) const {
  return compare_measurements(predict_measurements(geometry));
}

Eigen::MatrixXd GeometryReference::compute_jacobian(WellGeometry geometry) const {
  const Eigen::VectorXd predicted = predict_measurements(geometry), change = compare_measurements(predicted);
  Eigen::MatrixXd by_tilt = model_.compute_asymmetry_jacobian(geometry).rightCols<2>();
  for (auto column : by_tilt.colwise())
    column = (compare_measurements(predicted + kDerivativeStep * column) - change) / kDerivativeStep;
  Eigen::MatrixXd jacobian(change.size(), 4);
  jacobian << differentiate([&](WellGeometry moved) { return compute_change(moved); }, geometry, change), by_tilt;
  return jacobian;
}

}  // namespace eit
