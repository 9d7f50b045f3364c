#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "recon/estimators/image_estimator.h"
#include "recon/estimators/smooth_prior.h"

namespace eit {

/// A frame set in the modes of a JacobianSvd. Matrices are [mode, frequency], and vectors are by frequency.
struct ModalData {
  Eigen::MatrixXf change;      ///< What the linear model says the image's projections are, if the medium offset is 0.
  Eigen::MatrixXf level;       ///< What each unit of that offset adds.
  Eigen::VectorXf log_medium;  ///< Relative to the reference's, if that offset is 0.
  Eigen::VectorXf medium_offset;   ///< The linear image's.
  Eigen::MatrixXf objects;         ///< change + level * medium_offset
  Eigen::MatrixXf filter_factors;  ///< Tikhonov's, from 0 to 1; 0 for the mean mode.
  Eigen::MatrixXf image;           ///< [cell, frequency]: the linear image.
  Eigen::VectorXf amplitude;       ///< That image's peak; for noise alone, the least that would show.
  float presence = 0;              ///< From exactly 0, for noise alone, to 1.

  Eigen::ArrayXf noise;                ///< The level of what no image can cause.
  Eigen::ArrayXf min_error;            ///< That, and the errors that are known to add to it.
  Eigen::ArrayXf max_plausible_error;  ///< What exceeds it counts as misfit.
  SmoothPrior::Variances variances;    ///< By marginal likelihood.
  Eigen::ArrayXf dof;                  ///< The linear image's effective number of parameters.
  Eigen::VectorXd reference_residual;  ///< PreprocessedFrame's.
};

/// The singular value decomposition of W J, where W whitens one frequency by the NoiseModel and J is the Jacobian over
/// square cells of pixels. A *mode* is a right singular vector, and its datum is divided by the singular value. W takes
/// out the empty sensor's pattern; the component along that is the last mode, the *mean mode*, whose datum depends on
/// the medium. The linear image minimises, for each frequency,
///
///     |W (y - J x)|^2 / (linear_error_factor s)^2 + x^T K^-1 x / a^2 + the prior of the medium,
///
/// where K is the SmoothPrior, and a and the error's level s maximise the marginal likelihood. A BackgroundModel then
/// sets its constant.
class JacobianSvd {
 public:
  struct Options {
    int cell_size = 2;
    /// That many modes, padded with zeros if need be; or with 0, as many as there are.
    int count = 0;
    /// A disc's error at the wall, relative to the error elsewhere. The marginal likelihood of real tanks gives 5
    /// to 35.
    double wall_error_ratio = 9;
    /// Images are sparse, and a Gaussian prior fitted to them would let errors through between the objects. So errors
    /// count this many times in the linear image,
    float linear_error_factor = 3;
    /// and this many in the filter factors, whose prior is white, with this fraction of the amplitude.
    float filter_error_factor = 3.5F;
    float filter_prior_fraction = 0.25F;
    /// A well's noise counts this many times more than its drift, which is smooth and so leaves less between objects.
    float well_noise_factor = 2.5F;
    float min_damping = 0.007F;    ///< Of the filter factors, relative to the largest singular value.
    float explained_error = 0.1F;  ///< The error of what spheroids explain, relative to its norm.
    /// In frequency difference the objects are in the reference too, which changes the Jacobian. Its error is this
    /// fraction of the reference's relative residual.
    float reference_error_fraction = 0.7F;
    /// Of the signal's root mean square: the error that a real sensor's model may have.
    float plausible_error_fraction = 0.25F;
    float min_signal_to_noise = 1.5F;  ///< Over the strongest quarter of the modes; below it an image is empty.
    /// Real errors recur from drive to drive, so measurements beyond this many do not average them away.
    float max_independent_count = 350;
    float background_knee = 0.06F;             ///< For the linear image, as a fraction of its peak.
    float background_samples_per_dof = 0.12F;  ///< See BackgroundModel.
    float resolution_damping = 0.1F;           ///< See get_resolution().
  };

  /// `noise_model` must outlive calls of analyze() and summarize(). `drift_to_noise` is PreprocessedFrame's.
  JacobianSvd(const ImageProblem& problem, const NoiseModel& noise_model, double drift_to_noise,
              const Options& options);

  /// False if a frame set's drift is so far from that of the whitening that this should be built again.
  [[nodiscard]] bool is_valid_for(double drift_to_noise) const;
  [[nodiscard]] double get_drift_to_noise() const { return drift_to_noise_; }

  [[nodiscard]] int count() const { return static_cast<int>(basis_.rows()); }
  [[nodiscard]] int get_mean_mode() const { return count() - 1; }
  [[nodiscard]] const Eigen::VectorXd& weights() const { return weights_; }
  /// [mode, cell]
  [[nodiscard]] const RowMatrix& basis() const { return basis_; }
  /// By cell: how well it is measured, relative to the median cell, and 0 outside the sensor. It is the root of the
  /// diagonal of the resolution matrix.
  [[nodiscard]] const Eigen::VectorXf& get_resolution() const { return resolution_; }

  /// By mode. It differs between bases, which other electrodes or another machine can give.
  [[nodiscard]] Eigen::MatrixXf compute_fingerprint() const;

  /// From [measurement, frequency] to [mode, frequency].
  [[nodiscard]] Eigen::MatrixXf project_measurements(const Eigen::MatrixXd& change) const;
  /// From [cell, frequency] to [mode, frequency], and back.
  [[nodiscard]] Eigen::MatrixXf project_cells(const Eigen::MatrixXf& cells) const;
  [[nodiscard]] Eigen::MatrixXf expand_modes(const Eigen::MatrixXf& modes) const;
  /// Modes in the units of the whitened data, without the padding and the mean mode.
  [[nodiscard]] Eigen::MatrixXf whiten(const Eigen::MatrixXf& modes) const;

  [[nodiscard]] ModalData analyze(const PreprocessedFrame& frame) const;

  /// The filter factors for `objects`, which are those of `data` with less error.
  [[nodiscard]] Eigen::MatrixXf choose_filter_factors(const ModalData& data, const Eigen::MatrixXf& objects) const;

  /// Adds to each image of `cells` the constant that makes its background 0, and returns the medium offset that goes
  /// with the result. `mean_error` is what the linear model lacks of their mean mode. `knee` is a fraction of the
  /// amplitude.
  Eigen::VectorXf fit_medium(const ModalData& data, Eigen::MatrixXf& cells, const Eigen::VectorXf& mean_error,
                             float knee) const;

  /// The image of `data.objects` under a white prior, with the constant that its mean mode asks for.
  [[nodiscard]] Eigen::MatrixXf compute_tikhonov_image(const ModalData& data,
                                                       const Eigen::MatrixXf& filter_factors) const;

  /// The expected squared norm of the noise in the filtered `data.objects`.
  [[nodiscard]] float compute_noise_energy(const ModalData& data) const;

  /// The damping, relative to the strongest mode, at which `error` would be as large as `signal` is in a typical mode.
  [[nodiscard]] float compute_damping(const Eigen::MatrixXf& error, const Eigen::MatrixXf& signal) const;
  /// `filter_factors` with that much further damping.
  [[nodiscard]] Eigen::MatrixXf apply_damping(const Eigen::MatrixXf& filter_factors, float damping) const;

  /// `residual` is what an estimate leaves of `data.objects`, and `prior_residual` what its prior mean leaves.
  [[nodiscard]] SolverSummary summarize(const ModalData& data, const Eigen::MatrixXf& prior_residual,
                                        const Eigen::MatrixXf& residual) const;

 private:
  [[nodiscard]] Eigen::MatrixXf compute_filter_factors(const ModalData& data,
                                                       const Eigen::ArrayXf& error_variances) const;
  void estimate_linear_image(ModalData& data) const;

  Options options_;
  const DataSubspace& subspace_;
  bool is_well_;
  float reference_error_fraction_;
  double drift_to_noise_;
  Eigen::VectorXd weights_;
  float measurement_count_;
  float redundancy_;  ///< The measurements for each independent one.
  Eigen::Index rank_;
  Eigen::MatrixXd projection_;  ///< [measurement, mode]
  Eigen::VectorXf values_;
  RowMatrix basis_;
  Eigen::VectorXf resolution_;
  Eigen::VectorXf background_weights_;  ///< By cell.
  std::optional<SmoothPrior> smooth_prior_;
};

/// Keeps a JacobianSvd valid for the noise model and for each frame set's drift.
class CachedJacobianSvd {
 public:
  /// `problem` must outlive this.
  CachedJacobianSvd(const ImageProblem& problem, const JacobianSvd::Options& options)
      : problem_(problem), options_(options) {}

  void set_noise_model(const NoiseModel& noise_model) {
    noise_model_ = &noise_model;
    svd_.reset();
  }

  [[nodiscard]] bool is_valid_for(double drift_to_noise) const { return svd_ && svd_->is_valid_for(drift_to_noise); }

  /// The number of modes stays that of the first call.
  const JacobianSvd& rebuild(double drift_to_noise) {
    svd_.emplace(problem_, *noise_model_, drift_to_noise, options_);
    options_.count = svd_->count();
    return *svd_;
  }

  ModalData analyze(const PreprocessedFrame& frame) {
    return (is_valid_for(frame.drift_to_noise) ? *svd_ : rebuild(frame.drift_to_noise)).analyze(frame);
  }

  const JacobianSvd& operator*() const { return *svd_; }
  const JacobianSvd* operator->() const { return &*svd_; }

 private:
  const ImageProblem& problem_;
  JacobianSvd::Options options_;
  const NoiseModel* noise_model_ = nullptr;
  std::optional<JacobianSvd> svd_;
};

}  // namespace eit
