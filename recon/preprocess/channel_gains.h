#pragma once

#include <Eigen/Core>
#include <vector>

#include "recon/preprocess/health/inspector.h"

namespace eit {

/// Calibrates the complex gain of each single-ended channel at each frequency, from reciprocity. With V the readings
/// and A(V) c + e(V) the reciprocity errors after each channel is multiplied by 1 + c, it minimises
///
///     |A c + e - r e_ref|^2 / s^2 + |c|^2 / prior_sd^2,
///
/// where r e_ref is what calibration left of the reference's errors, at this frame set's scale, and s^2 is the residual
/// variance. c is then shrunk by the James-Stein factor, so that errors which gains do not explain add no noise.
/// Differential tables pass through.
class ChannelGains {
 public:
  struct Options {
    double prior_sd = 0.01;  ///< Relative. Channels of one instrument differ by 0.2% to 2%.
    /// A change between two frame sets is a step from this relative size, and from this many standard deviations.
    double min_step = 0.0008;
    double min_step_sds = 5;
  };

  /// `inspector` must outlive this.
  ChannelGains(const Inspector& inspector, const Options& options) : inspector_(inspector), options_(options) {}

  /// Noisy pairs count in a reference, since their channels' gains would otherwise be unknown. They do not in the later
  /// frame sets; those gains are then barely determined, so prior_sd falls to the size that the other channels show.
  void select_checks(const Exclusions& exclusions);
  void set_faults(const Faults& faults) { select_checks({faults}); }

  /// Calibrates a frame set by itself, and the later ones against it.
  FrameSet calibrate_reference(const FrameSet& frame);

  /// [electrode, frequency]: c, as of the last calibrate_reference().
  [[nodiscard]] const Eigen::MatrixXcd& get_reference_corrections() const { return reference_corrections_; }

  /// Applies the reference's corrections alone.
  [[nodiscard]] FrameSet apply_reference_gains(const FrameSet& frame) const {
    return apply(frame, reference_corrections_);
  }

  /// Sets `step` to the largest change of a channel's gain since the last call, if that is a step, and otherwise to 0.
  FrameSet calibrate(const FrameSet& frame, double& step);

  /// The calibrated reference with all channels but one set to 0, for each good channel; none if gains are not
  /// calibrated.
  [[nodiscard]] std::vector<FrameSet> split_reference() const;

  /// The next call of calibrate() reports no step.
  void forget_previous() { previous_.corrections.resize(0, 0); }

 private:
  using Identities = std::vector<std::vector<Reciprocity::Term>>;

  /// Both are [electrode, frequency].
  struct Estimate {
    Eigen::MatrixXcd corrections;
    Eigen::MatrixXd variances;
  };

  [[nodiscard]] Identities list_identities(const Exclusions& exclusions) const;
  [[nodiscard]] FrameSet apply(FrameSet frame, const Eigen::MatrixXcd& corrections) const;
  /// `reference` may be empty.
  [[nodiscard]] Estimate estimate(const FrameSet& frame, const FrameSet& reference) const;

  const Inspector& inspector_;
  Options options_;
  Faults faults_;
  int electrode_count_ = 0;
  Identities identities_;
  Identities quiet_identities_;  ///< Without the noisy pairs.
  Eigen::MatrixXcd reference_corrections_;
  FrameSet reference_;  ///< Calibrated.
  Estimate previous_;
};

}  // namespace eit
