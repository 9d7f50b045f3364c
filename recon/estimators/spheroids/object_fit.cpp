#include "recon/estimators/spheroids/object_fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "recon/math/dense.h"
#include "recon/math/symmetric.h"

namespace eit {
namespace {

constexpr int kGeometryCount = Ellipsoid::kParameterCount;
constexpr int kShapeCount = kGeometryCount - 2;

/// A Gaussian's chi-square up to `dof`, and logarithmic beyond; and its derivative, which is the weight for IRLS.
std::pair<double, double> apply_robust_loss(double chi_square, double dof) {
  if (chi_square <= dof) return {chi_square, 1};
  return {dof * (1 + std::log(chi_square / dof)), dof / chi_square};
}

/// The geometry, relative to the mean of its prior, and then the moment.
Eigen::VectorXd get_deviations(const FittedObject& object) {
  Eigen::VectorXd values(kGeometryCount + object.moment_mm3.size());
  values << object.ellipsoid.parameters, object.moment_mm3;
  values.head<2>() -= object.anchor ? object.anchor->center_mm : object.ellipsoid.get_center_mm();
  return values;
}

}  // namespace

/// Of the objective, halved. Each object has a block of parameters, in the order of get_deviations().
struct ObjectFit::Linearization {
  Eigen::MatrixXd data_hessian;
  Eigen::MatrixXd hessian;
  Eigen::VectorXd descent;
};

ObjectFit::ObjectFit(const Model& model, Eigen::VectorXd row_scales, const Eigen::MatrixXcd& change,
                     const Options& options)
    : model_(model),
      options_(options),
      row_scales_(std::move(row_scales)),
      data_(model.noise.weigh(change)),
      data_on_drift_(model.noise.project_on_drift(data_)),
      noise_(model.noise.estimate_noise(change)) {}

Eigen::VectorXd ObjectFit::compute_scaled_signature(const Ellipsoid& ellipsoid) const {
  return row_scales_.cwiseProduct(compute_signature(ellipsoid, model_.fields, model_.sensor, model_.table));
}

double ObjectFit::compute_model_variance(const ObjectSet& set) const {
  double variance = 0;
  for (const FittedObject& object : set.objects) {
    const bool is_irregular = object.kind == ObjectKind::kIrregular;
    variance +=
        std::pow(object.signal_norm * (is_irregular ? options_.irregular_model_error : options_.sphere_model_error), 2);
  }
  return variance;
}

/// The cost, and the precision of the Gaussian that touches it.
std::pair<double, Eigen::MatrixXd> ObjectFit::compute_prior(const FittedObject& object, bool is_rigid) const {
  constexpr double kRigidPrecision = 1e4;
  const Eigen::VectorXd deviations = get_deviations(object);
  const Eigen::Index channel_count = object.moment_mm3.size();
  Eigen::MatrixXd precision = Eigen::MatrixXd::Zero(deviations.size(), deviations.size());
  precision.diagonal().head<kGeometryCount>() = options_.prior_sds.array().square().inverse();
  if (object.anchor) precision.topLeftCorner<2, 2>() = object.anchor->precision;
  const double amplitude = std::hypot(object.moment_mm3[model_.spectrum.amplitude_channel], object.amplitude_sd_mm3);
  precision.bottomRightCorner(channel_count, channel_count) = model_.spectrum.precision / (amplitude * amplitude);

  double cost = 0;
  for (const auto& [first, count] :
       {std::pair<Eigen::Index, Eigen::Index>{0, 2}, {2, kShapeCount}, {kGeometryCount, channel_count}}) {
    auto block = precision.block(first, first, count, count);
    const auto part = deviations.segment(first, count);
    const bool is_held = is_rigid && first == 2;
    if (is_held) block *= kRigidPrecision;
    const auto [loss, weight] =
        apply_robust_loss(part.dot(block * part), is_held ? INFINITY : static_cast<double>(count + 2));
    cost += loss;
    block *= weight;
  }
  return {cost, precision};
}

void ObjectFit::evaluate(ObjectSet& set, const Eigen::MatrixXd& residual,
                         const Eigen::VectorXd& drift_coefficients) const {
  constexpr double kScaleStep = 1.19;
  const Eigen::VectorXd energies = drift_coefficients.cwiseAbs2();
  const double total = residual.squaredNorm();
  set.cost = std::numeric_limits<double>::infinity();
  // The cost falls and then rises with the scale.
  for (int index = 0;; ++index) {
    const double scale = options_.min_drift_scale * std::pow(kScaleStep, index);
    if (scale > options_.max_drift_scale) break;
    const double chi_square =
        (total - model_.noise.compute_drift_fractions(scale / noise_).dot(energies)) / (noise_ * noise_);
    const double cost = chi_square + model_.noise.compute_log_determinant(scale / noise_);
    if (!(cost < set.cost)) break;
    set.drift_scale = scale;
    set.chi_square = chi_square;
    set.cost = cost;
  }
  for (const FittedObject& object : set.objects) set.cost += compute_prior(object, set.is_rigid).first;
}

/// Each column of the Jacobian is the outer product of a pattern over the coordinates with a spectrum, so neither it
/// nor Gamma is ever formed.
ObjectFit::Linearization ObjectFit::linearize(ObjectSet& set) const {
  constexpr double kDifferenceStep = 0.005;  // In mm, and for the shape in its own units.
  const Eigen::VectorXd& channel_weights = model_.noise.get_channel_weights();
  const Eigen::Index channel_count = channel_weights.size(), block_size = kGeometryCount + channel_count;
  const Eigen::Index size = block_size * std::ssize(set.objects);
  Eigen::MatrixXd patterns(data_.rows(), size), spectra(channel_count, size), on_drift(data_on_drift_.size(), size);
  Eigen::MatrixXd residual = data_;
  Eigen::VectorXd drift_coefficients = data_on_drift_;
  for (Eigen::Index first = 0; FittedObject& object : set.objects) {
    object.signature = compute_scaled_signature(object.ellipsoid);
    Eigen::MatrixXd signatures = Eigen::MatrixXd::Zero(object.signature.size(), kGeometryCount + 1);
    for (int parameter = 0; parameter < kGeometryCount - (set.is_rigid ? kShapeCount : 0); ++parameter) {
      Ellipsoid moved = object.ellipsoid;
      moved.parameters[parameter] += kDifferenceStep;
      signatures.col(parameter) = (compute_scaled_signature(moved) - object.signature) / kDifferenceStep;
    }
    signatures.col(kGeometryCount) = object.signature;
    const Eigen::MatrixXd projected = model_.noise.get_subspace().project(signatures);
    const Eigen::VectorXd spectrum = channel_weights.cwiseProduct(object.moment_mm3);
    patterns.middleCols<kGeometryCount>(first) = projected.leftCols<kGeometryCount>();
    spectra.middleCols<kGeometryCount>(first).colwise() = spectrum;
    on_drift.middleCols<kGeometryCount>(first) =
        model_.noise.project_on_drift(projected.leftCols<kGeometryCount>(), spectrum);
    first += kGeometryCount;
    patterns.middleCols(first, channel_count).colwise() = projected.col(kGeometryCount);
    spectra.middleCols(first, channel_count) = channel_weights.asDiagonal();
    on_drift.middleCols(first, channel_count) = model_.noise.project_channels_on_drift(projected.col(kGeometryCount));
    drift_coefficients -= on_drift.middleCols(first, channel_count) * object.moment_mm3;
    first += channel_count;
    residual -= projected.col(kGeometryCount) * spectrum.transpose();
  }
  evaluate(set, residual, drift_coefficients);

  const Eigen::VectorXd fractions = model_.noise.compute_drift_fractions(set.drift_scale / noise_);
  set.residual = residual - model_.noise.expand_drift(fractions.cwiseProduct(drift_coefficients));
  set.raw_residual = std::move(residual);
  const double variance = noise_ * noise_;
  Linearization system;
  system.data_hessian = (multiply_transposed(patterns, patterns).cwiseProduct(spectra.transpose() * spectra) -
                         multiply_transposed(on_drift, fractions.asDiagonal() * on_drift)) /
                        variance;
  system.hessian = system.data_hessian;
  system.descent = (set.residual * spectra).cwiseProduct(patterns).colwise().sum() / variance;
  for (Eigen::Index first = 0; const FittedObject& object : set.objects) {
    const Eigen::MatrixXd precision = compute_prior(object, set.is_rigid).second;
    system.hessian.block(first, first, block_size, block_size) += precision;
    system.descent.segment(first, block_size) -= precision * get_deviations(object);
    first += block_size;
  }
  return system;
}

void ObjectFit::update_radius(FittedObject& object) const {
  const double volume =
      std::abs(object.moment_mm3[model_.spectrum.amplitude_channel] / model_.spectrum.living_polarization);
  const double diameter_mm = model_.sensor.diameter_mm;
  object.ellipsoid.radius_mm =
      std::clamp(std::max(compute_sphere_radius(volume), object.min_radius_mm), diameter_mm / 200, diameter_mm / 4);
}

void ObjectFit::apply_step(FittedObject& object, const Eigen::VectorXd& step) const {
  constexpr double kMaxShapeSds = 12;
  Ellipsoid::Parameters& parameters = object.ellipsoid.parameters;
  parameters += step.head<kGeometryCount>();
  object.moment_mm3 += step.tail(object.moment_mm3.size());
  const Eigen::Vector<double, kShapeCount> limits = kMaxShapeSds * options_.prior_sds.tail<kShapeCount>();
  parameters.tail<kShapeCount>() = parameters.tail<kShapeCount>().cwiseMin(limits).cwiseMax(-limits);
  const double max_distance_mm = 0.49 * model_.sensor.diameter_mm;
  parameters.head<2>() /= std::max(1.0, parameters.head<2>().norm() / max_distance_mm);
  update_radius(object);
}

/// `covariance` is the posterior one of the object's parameters.
ObjectKind ObjectFit::classify(const FittedObject& object, const Eigen::MatrixXd& covariance) const {
  if (object.z_score < 0) return ObjectKind::kIrregular;
  const Eigen::MatrixXd prior = compute_prior(object, false).second;

  // The shape's maximum-likelihood estimate, tested against the sphere's prior, the noise and the model's error.
  const Eigen::MatrixXd sds = options_.prior_sds.tail(kShapeCount).asDiagonal();
  const Eigen::MatrixXd shape_precision = invert_symmetric(covariance.block(2, 2, kShapeCount, kShapeCount));
  const Eigenpairs information =
      decompose_symmetric(sds * (shape_precision - prior.block(2, 2, kShapeCount, kShapeCount)) * sds);
  const Eigen::ArrayXd scores =
      information.vectors.transpose() *
      (sds * (shape_precision * Eigen::VectorXd(object.ellipsoid.parameters.tail<kShapeCount>())));
  const Eigen::ArrayXd values = information.values.cwiseMax(0.25);
  const double variance = 1 + std::pow(options_.sphere_model_error * object.signal_norm, 2);
  if ((scores.square() / (values * (variance + values))).sum() > options_.min_irregular_chi_square)
    return ObjectKind::kIrregular;

  // The same for the spectrum, against the two hypotheses.
  const Eigen::Index count = object.moment_mm3.size();
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(count, count);
  const Eigen::MatrixXd posterior = invert_symmetric(covariance.bottomRightCorner(count, count));
  const double amplitude = object.moment_mm3[model_.spectrum.amplitude_channel];
  const Eigen::MatrixXd noise =
      invert_symmetric(posterior - prior.bottomRightCorner(count, count) + 1e-6 / (amplitude * amplitude) * identity);
  const Eigen::VectorXd estimate = noise * posterior * object.moment_mm3;
  const Eigen::MatrixXd weights =
      invert_symmetric(noise + std::pow(options_.spectrum_model_error * amplitude, 2) * identity);
  const auto compute_chi_square = [&](const Eigen::VectorXd& spectrum) {
    return estimate.dot(weights * estimate) -
           std::pow(spectrum.dot(weights * estimate), 2) / spectrum.dot(weights * spectrum);
  };
  Eigen::VectorXd flat = Eigen::VectorXd::Zero(count);
  flat.head(count / 2).setOnes();
  const double flat_chi_square = compute_chi_square(flat);
  const bool is_flat = flat_chi_square < 2.0 * static_cast<double>(count) + options_.min_bubble_chi_square &&
                       compute_chi_square(model_.spectrum.weakest) > flat_chi_square + options_.min_bubble_chi_square;
  return is_flat ? ObjectKind::kBubble : ObjectKind::kSpheroid;
}

void ObjectFit::fit(ObjectSet& set, int max_iterations) const {
  constexpr double kMinDecrease = 0.5;
  for (FittedObject& object : set.objects) update_radius(object);
  Linearization system = linearize(set);
  if (set.objects.empty()) return;
  const Eigen::Index block_size = system.descent.size() / std::ssize(set.objects);
  double damping = 0;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    Eigen::MatrixXd damped = system.hessian;
    damped.diagonal() *= 1 + damping;
    const Eigen::VectorXd step = solve_symmetric(damped, system.descent);
    const double tolerance = kMinDecrease * std::max(1.0, set.chi_square / static_cast<double>(model_.noise.get_dof()));
    if (!(step.dot(system.descent) > tolerance)) break;
    ObjectSet trial = set;
    for (Eigen::Index first = 0; FittedObject& object : trial.objects) {
      apply_step(object, step.segment(first, block_size));
      first += block_size;
    }
    Linearization trial_system = linearize(trial);
    if (trial.cost < set.cost) {
      set = std::move(trial);
      system = std::move(trial_system);
      damping /= 10;
    } else {
      damping = std::max(10 * damping, 1e-3);
    }
  }

  const Eigen::MatrixXd covariance = invert_symmetric(system.hessian);
  const Eigen::Index amplitude_index = kGeometryCount + model_.spectrum.amplitude_channel;
  for (Eigen::Index first = 0; FittedObject& object : set.objects) {
    const Eigen::MatrixXd own = covariance.block(first, first, block_size, block_size);
    const Eigen::Index count = object.moment_mm3.size();
    const auto moment_hessian = system.data_hessian.block(first + kGeometryCount, first + kGeometryCount, count, count);
    object.signal_norm = std::sqrt(std::max(0.0, object.moment_mm3.dot(moment_hessian * object.moment_mm3)));
    const double amplitude = object.moment_mm3[model_.spectrum.amplitude_channel];
    const double sd = std::sqrt(std::max(own(amplitude_index, amplitude_index), 1e-18));
    object.z_score = -amplitude / sd;
    object.kind = set.is_rigid ? ObjectKind::kSpheroid : classify(object, own);
    object.amplitude_sd_mm3 = sd;
    object.position_covariance = own.topLeftCorner<2, 2>();
    first += block_size;
  }
}

}  // namespace eit
