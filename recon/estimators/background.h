#pragma once

#include <Eigen/Core>

namespace eit {

/// Voltages cannot tell a change of the medium from a constant in the image. Two priors do: most of an image is
/// background, and the medium changes little as a rule but by any amount at times.
struct BackgroundModel {
  /// The scale of the Cauchy prior on the logarithm of the medium's conductivity.
  static constexpr float kMediumScale = 0.02F;

  float knee;          ///< Cells within this of each other are one level.
  float sample_count;  ///< How many independent values the image counts as.
  float log_medium;    ///< What the image implies as it is.
};

/// The constant c to add to `cells`: the mean of the posterior whose negative logarithm is
///
///     sample_count * weighted mean of log(1 + ((cell + c) / knee)^2) + log(1 + ((log_medium - c) / kMediumScale)^2),
///
/// within 16 knees of 0. Cells beyond that range are objects, and do not count. `weights` sum to 1.
float estimate_background_shift(const Eigen::Ref<const Eigen::VectorXf>& cells, const Eigen::VectorXf& weights,
                                const BackgroundModel& model);

}  // namespace eit
