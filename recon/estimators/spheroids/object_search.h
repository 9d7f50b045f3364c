#pragma once

#include <Eigen/Core>
#include <vector>

#include "recon/estimators/spheroids/object_fit.h"

namespace eit {

/// Decides how many objects there are, by likelihood-ratio tests. It scans a small sphere over the floor, adds the best
/// position while that lowers the cost by enough, and refits.
class ObjectSearch {
 public:
  struct Options {
    int scan_points_across = 37;
    /// The decrease in cost that an object must bring: 4.5 standard deviations, for some hundreds of independent
    /// positions.
    double min_cost_decrease = 20;
    double conductive_factor = 2;  ///< On that, for an object that conducts better than the medium, which is rare.
    /// An object with an anchor is tested at one position only, and so stays from this signal on.
    double min_anchored_signal = 2.5;
    /// Spheres closer than this many times the sum of their radii are parts of one object.
    double min_separation = 1.4;
    double retry_factor = 1.25;  ///< Times ObjectSet::rejected_decrease.
    /// Above this reduced chi-square the scan also tries the residual's own spectrum. Once the drift is whitened away,
    /// tissue's spectrum would misplace a strong object that has another.
    double min_own_spectrum_misfit = 10;
    int max_iterations = 15;
  };

  /// The scan uses the fields and the noise model that `model` has now.
  ObjectSearch(const ObjectFit::Model& model, const Eigen::VectorXd& row_scales, const Options& options);

  /// Fits `set`, and adds and removes objects. Those with a track index are never removed.
  void refine(const ObjectFit& fit, ObjectSet& set) const;

  /// From no objects. One flexible object can pass for several spheres and the reverse, so both are tried.
  [[nodiscard]] ObjectSet search(const ObjectFit& fit, double rejected_decrease) const;

  /// The cost, and a penalty for each object that is present.
  [[nodiscard]] double compute_penalized_cost(const ObjectSet& set) const;

 private:
  /// A sphere of one spectrum, at each of the candidates.
  struct Scan {
    Eigen::VectorXd spectrum;        ///< Positive in the amplitude's channel.
    Eigen::VectorXd energies;        ///< By candidate, of its weighted signal.
    Eigen::MatrixXd drift_energies;  ///< [drift direction, candidate]
  };

  /// The candidate of a Scan that explains the most.
  struct Peak {
    FittedObject object;
    double decrease = 0;  ///< In the cost.
    bool is_conductive = false;
  };

  [[nodiscard]] Scan prepare_scan(Eigen::VectorXd spectrum) const;
  [[nodiscard]] Peak find_peak(const Scan& scan, const ObjectFit& fit, const ObjectSet& set) const;
  [[nodiscard]] Eigen::VectorXd estimate_residual_spectrum(const ObjectSet& set) const;
  bool add_object(const ObjectFit& fit, ObjectSet& set) const;
  void remove_insignificant(const ObjectFit& fit, ObjectSet& set) const;
  [[nodiscard]] bool are_separate(const ObjectSet& set) const;

  Options options_;
  const NoiseModel& noise_;
  const SpectrumPrior& spectrum_;
  std::vector<Ellipsoid> candidates_;
  Eigen::MatrixXf patterns_;  ///< [coordinate, candidate]
  Scan tissue_scan_;
};

}  // namespace eit
