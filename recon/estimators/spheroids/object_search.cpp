#include "recon/estimators/spheroids/object_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "recon/math/dense.h"
#include "recon/math/symmetric.h"

namespace eit {
namespace {

bool is_irregular(const FittedObject& object) { return object.kind == ObjectKind::kIrregular; }

}  // namespace

ObjectSearch::ObjectSearch(const ObjectFit::Model& model, const Eigen::VectorXd& row_scales, const Options& options)
    : options_(options), noise_(model.noise), spectrum_(model.spectrum) {
  const Grid grid{options.scan_points_across};
  const double radius_mm = model.sensor.diameter_mm / 2;
  const std::vector<int> points = grid.inside_pixels();
  Eigen::MatrixXd signatures(model.table.size(), points.size());
  for (const int point : points) {
    Ellipsoid& candidate = candidates_.emplace_back(Ellipsoid{.radius_mm = radius_mm / 30});
    candidate.parameters.head<2>() =
        0.96 * radius_mm * Eigen::Vector2d(grid.x(point % grid.size), grid.y(point / grid.size));
    signatures.col(std::ssize(candidates_) - 1) =
        row_scales.cwiseProduct(compute_signature(candidate, model.fields, model.sensor, model.table));
  }
  patterns_ = noise_.get_subspace().project(signatures).cast<float>();
  tissue_scan_ = prepare_scan(spectrum_.mean);
}

ObjectSearch::Scan ObjectSearch::prepare_scan(Eigen::VectorXd spectrum) const {
  const Eigen::MatrixXd patterns = patterns_.cast<double>();
  const Eigen::VectorXd weighted = noise_.get_channel_weights().cwiseProduct(spectrum);
  return {std::move(spectrum), patterns.colwise().squaredNorm() * weighted.squaredNorm(),
          noise_.project_on_drift(patterns, weighted).cwiseAbs2()};
}

ObjectSearch::Peak ObjectSearch::find_peak(const Scan& scan, const ObjectFit& fit, const ObjectSet& set) const {
  const double noise = fit.get_noise();
  const Eigen::VectorXf residual =
      (set.residual * noise_.get_channel_weights().cwiseProduct(scan.spectrum)).cast<float>();
  const Eigen::ArrayXd correlations = (patterns_.transpose() * residual).cast<double>();
  const Eigen::VectorXd fractions = noise_.compute_drift_fractions(set.drift_scale / noise);
  const Eigen::ArrayXd energies =
      (scan.energies - multiply_transposed(scan.drift_energies, fractions)).cwiseMax(1e-9 * scan.energies);
  Eigen::Index best = 0;
  const double decrease = (correlations.square() / energies).maxCoeff(&best) / (noise * noise);
  return {{.ellipsoid = candidates_[best],
           .moment_mm3 = scan.spectrum * correlations[best] / energies[best],
           .amplitude_sd_mm3 = noise / std::sqrt(energies[best])},
          decrease,
          correlations[best] > 0};
}

/// The first principal component over the channels, of unit norm, and positive in the amplitude's channel.
Eigen::VectorXd ObjectSearch::estimate_residual_spectrum(const ObjectSet& set) const {
  const Eigen::ArrayXd weights = noise_.get_channel_weights();
  const Eigen::ArrayXd weighted =
      decompose_symmetric(set.raw_residual.transpose() * set.raw_residual).vectors.rightCols<1>();
  const Eigen::VectorXd spectrum = (weights > 0).select(weighted / weights, 0);
  return std::copysign(1.0, spectrum[spectrum_.amplitude_channel]) * spectrum.normalized();
}

bool ObjectSearch::add_object(const ObjectFit& fit, ObjectSet& set) const {
  Peak peak = find_peak(tissue_scan_, fit, set);
  const double unexplained = static_cast<double>(noise_.get_dof()) + fit.compute_model_variance(set);
  if (set.chi_square > options_.min_own_spectrum_misfit * unexplained) {
    peak =
        std::ranges::max(peak, find_peak(prepare_scan(estimate_residual_spectrum(set)), fit, set), {}, &Peak::decrease);
  }
  const double decrease = peak.decrease;
  const auto compute_threshold = [&](double remaining_chi_square) {
    const double excess = remaining_chi_square / static_cast<double>(noise_.get_dof());
    const double factor = peak.is_conductive ? options_.conductive_factor : 1;
    return factor * options_.min_cost_decrease * std::max(1.0, excess) + fit.compute_model_variance(set);
  };
  // The fit gains more than the scan, since it refines the position and lowers the drift scale.
  if (!(decrease > 0.6 * compute_threshold(set.chi_square - decrease))) return false;
  // A candidate that has failed is not fitted again for every frame set.
  if (decrease < options_.retry_factor * set.rejected_decrease) return false;

  ObjectSet trial = set;
  trial.objects.push_back(std::move(peak.object));
  fit.fit(trial, options_.max_iterations);
  if (!(set.cost - trial.cost > compute_threshold(trial.chi_square))) {
    set.rejected_decrease = decrease;
    return false;
  }
  set = std::move(trial);
  return true;
}

void ObjectSearch::remove_insignificant(const ObjectFit& fit, ObjectSet& set) const {
  const auto is_insignificant = [&](const FittedObject& object) {
    return object.track_index < 0 && !(std::abs(object.z_score) > options_.min_anchored_signal);
  };
  if (std::erase_if(set.objects, is_insignificant) > 0) fit.fit(set, options_.max_iterations);
}

bool ObjectSearch::are_separate(const ObjectSet& set) const {
  for (auto one = set.objects.begin(); one != set.objects.end(); ++one) {
    for (auto other = set.objects.begin(); other != one; ++other) {
      const double distance = (one->ellipsoid.get_center_mm() - other->ellipsoid.get_center_mm()).norm();
      if (distance < options_.min_separation * (one->ellipsoid.radius_mm + other->ellipsoid.radius_mm)) return false;
    }
  }
  return true;
}

double ObjectSearch::compute_penalized_cost(const ObjectSet& set) const {
  const auto is_present = [&](const FittedObject& object) {
    return std::abs(object.z_score) > options_.min_anchored_signal;
  };
  return set.cost + options_.min_cost_decrease * static_cast<double>(std::ranges::count_if(set.objects, is_present));
}

void ObjectSearch::refine(const ObjectFit& fit, ObjectSet& set) const {
  fit.fit(set, options_.max_iterations);
  for (std::size_t round = 0; round < kMaxSpheroids; ++round) {
    if (set.objects.size() >= kMaxSpheroids || (set.is_rigid && !are_separate(set)) || !add_object(fit, set)) break;
    remove_insignificant(fit, set);
  }
}

ObjectSet ObjectSearch::search(const ObjectFit& fit, double rejected_decrease) const {
  ObjectSet spheres{.is_rigid = true, .rejected_decrease = rejected_decrease};
  refine(fit, spheres);
  spheres.is_rigid = false;
  if (spheres.objects.empty()) return spheres;
  if (are_separate(spheres)) {
    refine(fit, spheres);
    if (spheres.objects.size() == 1) return spheres;
  }
  ObjectSet flexible;
  refine(fit, flexible);
  // Several irregular objects must beat fewer by more than the error of their crude model.
  const double margin =
      spheres.objects.size() > flexible.objects.size() && std::ranges::any_of(spheres.objects, is_irregular)
          ? fit.compute_model_variance(flexible)
          : 0;
  return are_separate(spheres) && compute_penalized_cost(spheres) + margin < compute_penalized_cost(flexible)
             ? spheres
             : flexible;
}

}  // namespace eit
