#pragma once

#include <memory>
#include <string>

#include "recon/estimators/image_estimator.h"

namespace eit {

/// Runs an estimator on the GPU until it throws, and from then on the CPU: from the warm state that was last saved or
/// loaded, and beginning with the interrupted frame set. An error that is not the device's recurs there, and
/// propagates.
///
/// `device_failure` gets the exception's text; unless it is empty, the GPU is not tried. All arguments must outlive the
/// result.
std::unique_ptr<ImageEstimator> make_failover_estimator(const EstimatorDescriptor& descriptor,
                                                        const ImageProblem& problem, std::string& device_failure);

}  // namespace eit
