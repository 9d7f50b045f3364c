#pragma once

#include <Eigen/Core>
#include <numbers>
#include <optional>
#include <vector>

#include "protocol/types/spheroid.h"
#include "recon/estimators/spheroids/spectrum_prior.h"
#include "recon/forward/ellipsoid.h"
#include "recon/preprocess/noise_model.h"

namespace eit {

inline double compute_sphere_volume(double radius) { return 4 * std::numbers::pi / 3 * std::pow(radius, 3); }
inline double compute_sphere_radius(double volume) { return std::cbrt(volume / compute_sphere_volume(1)); }

/// A Gaussian prior on an object's position.
struct Anchor {
  Eigen::Vector2d center_mm = Eigen::Vector2d::Zero();
  Eigen::Matrix2d precision = Eigen::Matrix2d::Zero();

  static void serialize(auto& self, auto& archive) { archive(self.center_mm, self.precision); }
};

struct FittedObject {
  Ellipsoid ellipsoid;
  Eigen::VectorXd moment_mm3;  ///< A spectrum.
  /// From earlier frame sets: where it was, and its largest radius, which a spheroid keeps as its cells die.
  std::optional<Anchor> anchor;
  double min_radius_mm = 0;
  int track_index = -1;

  // Results of ObjectFit::fit().
  double amplitude_sd_mm3 = 0;
  double z_score = 0;      ///< The amplitude over its standard deviation; positive if the object resists.
  double signal_norm = 0;  ///< Whitened.
  ObjectKind kind = ObjectKind::kSpheroid;
  Eigen::Matrix2d position_covariance = Eigen::Matrix2d::Zero();
  Eigen::VectorXd signature;  ///< By measurement.
};

struct ObjectSet {
  std::vector<FittedObject> objects;
  bool is_rigid = false;         ///< The objects are held to spheres, and are not classified.
  double rejected_decrease = 0;  ///< For ObjectSearch: the scan's value at the last candidate that failed.
  double drift_scale = 1;
  double cost = 0;               ///< The objective of ObjectFit.
  double chi_square = 0;         ///< Its data term.
  Eigen::MatrixXd raw_residual;  ///< Weighted.
  Eigen::MatrixXd residual;      ///< That, multiplied by noise^2 Gamma^-1.
};

/// Fits a given number of compact objects to all frequencies and both parts of one frame set. With Gamma from the
/// NoiseModel, and each object's signature s(p) and moment spectrum m, Levenberg-Marquardt minimises
///
///     r^T Gamma^-1 r + log det Gamma + sum over objects of (spectrum prior + shape prior + anchor prior),
///     r = y - sum over objects of s(p) m^T,
///
/// over p, m and the drift scale. The spectrum's and the shape's priors are Gaussian with logarithmic tails.
class ObjectFit {
 public:
  struct Options {
    /// The prior of Ellipsoid::Parameters: for the position without an anchor, and how far a spheroid departs from a
    /// sphere.
    Ellipsoid::Parameters prior_sds{3, 3, 0.15, 0.3, 0.1, 0.1, 0.08, 0.08, 0.3};
    /// In units of the prior's. The lower bound is a typical day's, since a central spheroid and the depth look so much
    /// alike that the data cannot show that the depth has drifted less.
    double min_drift_scale = 0.6;
    double max_drift_scale = 8;
    /// The signature's error relative to its norm, for a sphere and for anything else.
    double sphere_model_error = 0.02;
    double irregular_model_error = 0.1;
    double min_irregular_chi_square = 25;  ///< Of the seven shape parameters.
    double min_bubble_chi_square = 10;     ///< By which a flat spectrum beats the least dispersive tissue's.
    double spectrum_model_error = 0.008;   ///< Of each channel, relative to the amplitude.
  };

  /// What the fit refers to; all of it must outlive the fit.
  struct Model {
    const Sensor& sensor;
    const MeasurementTable& table;
    const FieldTable& fields;
    const NoiseModel& noise;
    const SpectrumPrior& spectrum;
  };

  /// `row_scales` turn the model's signatures into the units of `change`, which is [measurement, frequency].
  ObjectFit(const Model& model, Eigen::VectorXd row_scales, const Eigen::MatrixXcd& change, const Options& options);

  /// Improves `set` by at most `max_iterations` steps, and fills its results.
  void fit(ObjectSet& set, int max_iterations) const;

  [[nodiscard]] double get_noise() const { return noise_; }
  /// The variance that the errors of the objects' own model add to any one whitened direction.
  [[nodiscard]] double compute_model_variance(const ObjectSet& set) const;

 private:
  struct Linearization;

  [[nodiscard]] Eigen::VectorXd compute_scaled_signature(const Ellipsoid& ellipsoid) const;
  [[nodiscard]] Linearization linearize(ObjectSet& set) const;
  /// Chooses the drift scale, and fills the cost.
  void evaluate(ObjectSet& set, const Eigen::MatrixXd& residual, const Eigen::VectorXd& drift_coefficients) const;
  [[nodiscard]] std::pair<double, Eigen::MatrixXd> compute_prior(const FittedObject& object, bool is_rigid) const;
  void apply_step(FittedObject& object, const Eigen::VectorXd& step) const;
  void update_radius(FittedObject& object) const;
  [[nodiscard]] ObjectKind classify(const FittedObject& object, const Eigen::MatrixXd& covariance) const;

  Model model_;
  Options options_;
  Eigen::VectorXd row_scales_;
  Eigen::MatrixXd data_;  ///< Weighted.
  Eigen::VectorXd data_on_drift_;
  double noise_;
};

}  // namespace eit
