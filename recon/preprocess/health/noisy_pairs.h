#pragma once

#include <Eigen/Core>
#include <vector>

#include "recon/preprocess/health/exclusions.h"
#include "recon/preprocess/health/reciprocity.h"

namespace eit {

/// Finds the pairs whose reciprocity errors are random and far above the other pairs'. Reciprocity cannot tell which
/// side of a check is wrong, but the true voltage is smooth along the electrodes, so the noisy side is the rough one.
/// A measurement pair is reported only if both of its electrodes are quiet in their other pairs.
///
/// `first` and `second` are by check: each side less its expected value, over the size of its voltage.
std::vector<NoisyPair> find_noisy_pairs(const Reciprocity& reciprocity, const Eigen::ArrayXd& first,
                                        const Eigen::ArrayXd& second, const Faults& faults);

}  // namespace eit
