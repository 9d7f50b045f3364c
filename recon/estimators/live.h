#pragma once

#include <functional>
#include <optional>

#include "recon/estimators/linearization_error.h"
#include "recon/nn/fused/fitter.h"
#include "recon/nn/mba_net.h"

namespace eit {

/// Warm-started MAIP. The image is x = f(w, guide) + e, where f is a small MBA-Net whose weights w and optimiser state
/// carry over between frame sets, and e is white and Gaussian. With e marginalised, Adam minimises
///
///     sum over modes of filter_factor (mode of f - y)^2 / 2 + concave total variation(f) + concave area(f),
///
/// where y is the whitened data less the LinearizationError, and both penalties are joint over the frequencies. The
/// filter factors follow the error that the marginal likelihood finds in y.
class LiveEstimator final : public ImageEstimator {
 public:
  struct Options {
    int cold_iterations = 1200;
    /// For `settling_frame_count` frame sets after the signal has changed by `min_change`. Later ones get one.
    int warm_iterations = 2;
    int settling_frame_count = 60;
    float min_change = 0.01F;
    /// Adam's step for those frame sets, and for the later ones and the end of the annealing.
    float tracking_rate = 0.0018F;
    float settled_rate = 0.0005F;
    /// In place of the warm count where the scene has jumped, as between unrelated frames in one directory,
    int jump_iterations = 120;
    /// which is where this fraction of the signal is new, and the contrast is at least this.
    float jump_fraction = 0.1F;
    float jump_min_contrast = 0.01F;
    float faint_jump_fraction =
        0.5F;  ///< The same for a faint signal, of which only the change beyond the noise counts.
    /// Where this fraction is new, at this presence, the warm state would only leave a trail, and a cold start follows.
    float unrelated_fraction = 1.1F;
    float unrelated_min_presence = 0.6F;
    /// For that and for a faint jump. A real empty sensor's own fluctuations are new in every frame set.
    float unrelated_min_contrast = 0.1F;
    /// The network's branches take two thirds of the work and change slowly, so they step this rarely.
    int iterations_per_branch_step = 6;
    int iterations_per_solve = 24;           ///< Of the nonlinear forward problem.
    int settled_iterations_per_solve = 120;  ///< While the signal does not change.
    /// The network works in units of this fraction of the linear image's peak, so that any contrast looks alike to it.
    float unit_fraction = 0.115F;
    /// A frequency's unit is at least this fraction of the strongest one's, so that a quiet frequency stays quiet.
    float min_unit_fraction = 0.25F;
    /// In those units. The posterior mean of e is not sparse, and would leave ripple between the objects.
    float shrinkage_knee = 0.25F;
    float guide_gain = 0.3F;
    /// The penalties are weighted by JacobianSvd::get_resolution(), within these bounds and to this power. Otherwise a
    /// speck beside an electrode would be cheaper than the object far from it that it mimics.
    float min_penalty_weight = 0.18F;
    float max_penalty_weight = 3;
    float penalty_weight_exponent = 1.25F;
    /// Holds the image's mean mode to the present estimate of the medium, which only its background then moves.
    float mean_mode_weight = 0.5F;
    float medium_relaxation = 0.25F;  ///< The network lags its target, and that is not to pass for the medium.
    float background_knee = 0.02F;    ///< See JacobianSvd::fit_medium().
    /// A network that leaves more than this fraction of a clear signal in so many frame sets in a row has diverged.
    float divergence_residual = 0.7F;
    int divergence_frame_count = 10;
  };

  /// Gives the guide image, [cell, frequency]. Empty for the linear image.
  using Guide = std::function<Eigen::MatrixXf(const JacobianSvd&, const ModalData&)>;

  explicit LiveEstimator(const ImageProblem& problem, Guide guide = {});

  void set_noise_model(const NoiseModel& noise_model) override;
  void prepare(const PreprocessedFrame& frame, Schedule schedule) override;
  bool step() override;
  ImageEstimate finish() override;
  void save_state(StateWriter& writer) override;
  void load_state(StateReader& reader) override;

 private:
  /// The part of the warm state that does not depend on the modes.
  struct Progress {
    float annealing_progress = 0;  ///< From 0, with fresh weights, to 1.
    int iterations_since_solve = 0;
    int iterations_since_branch_step = 0;
    int diverged_frame_count = 0;
    Eigen::VectorXf medium_correction;  ///< To the linear image's medium offset, in mean units.

    static void serialize(auto& self, auto& archive) {
      archive(self.annealing_progress, self.iterations_since_solve, self.iterations_since_branch_step,
              self.diverged_frame_count, self.medium_correction);
    }
  };

  /// The last frame set whose signal had changed.
  struct Anchor {
    Eigen::MatrixXf objects;
    int remaining_frame_count = 0;  ///< Of Options::settling_frame_count.

    static void serialize(auto& self, auto& archive) { archive(self.objects, self.remaining_frame_count); }
  };

  /// How the network's output stands to the target, in the network's units.
  struct Fit {
    Eigen::MatrixXf cells;
    Eigen::MatrixXf residual;     ///< [mode, frequency]
    Eigen::MatrixXf correction;   ///< The linear image of `residual`: the posterior mean of e.
    float relative_residual = 0;  ///< Filtered, as a fraction of the target's.
  };

  void rebuild_modes(double drift_to_noise);
  void reset_state();
  void begin_iterations(int count);
  [[nodiscard]] float measure_change_since_anchor() const;
  void update_anchor();
  /// True for a while after each change.
  [[nodiscard]] bool is_tracking() const;
  [[nodiscard]] int choose_warm_iterations(const Eigen::MatrixXf& previous_objects) const;
  void upload_target();
  Fit evaluate_fit();
  void update_medium(const Fit& fit);
  void read_attention(ImageEstimate& estimate);

  const ImageProblem& problem_;
  Options options_;
  Guide guide_;
  MbaNet net_;
  CachedJacobianSvd svd_;
  std::optional<LinearizationError> linearization_error_;
  std::optional<fused::Fitter> fitter_;
  Progress progress_;
  Anchor anchor_;
  bool is_cold_ = true;

  // The present frame set.
  Schedule schedule_ = Schedule::kFixed;
  int remaining_iterations_ = 0;
  int iteration_count_ = 0;
  float last_residual_ = 0;
  float change_ = 0;  ///< From measure_change_since_anchor().
  ModalData data_;
  Eigen::VectorXf unit_;
  Eigen::MatrixXf error_;
  Eigen::MatrixXf target_;
  Eigen::MatrixXf filter_factors_;
  Eigen::MatrixXf output_;
};

}  // namespace eit
