#pragma once

#include <Eigen/Core>

#include "recon/forward/polarisation.h"

/// The estimators solve for the *contrast*, which is a pixel's polarisation() in two dimensions. Matrices are
/// [pixel, frequency].
namespace eit {

/// That of a perfect conductor; an insulator's is its negative.
inline constexpr float kMaxContrast = 2;

/// A pixel that relative_change() takes this far has a contrast well beyond kMaxContrast, so its fit has failed.
inline constexpr float kMinFailedChange = 17.5F - 1;

/// Saturates smoothly, so that sigma stays between 1/19 and 19, beyond which the voltages hardly change. Up to a
/// contrast of 1.4 it changes under 2%, and kMaxContrast becomes a sigma of 13.
inline Eigen::ArrayXXf saturate_contrast(const Eigen::MatrixXf& contrast) {
  constexpr float kAsymptote = 1.8F;
  const Eigen::ArrayXXf ratio = (contrast.array() / kAsymptote).max(-100).min(100);
  // The small term keeps the powers from being subnormal, which is slow.
  return kAsymptote * ratio / (1 + (ratio.square() + 1e-8F).square().square()).sqrt().sqrt().sqrt();
}

/// sigma - 1
inline Eigen::MatrixXf relative_change(const Eigen::MatrixXf& contrast) {
  return change_of<Eigen::ArrayXXf>(saturate_contrast(contrast));
}

}  // namespace eit
