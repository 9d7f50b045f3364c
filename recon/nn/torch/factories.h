#pragma once

#include "recon/nn/torch_module.h"

/// The implementations behind TorchModule.
namespace eit {

std::unique_ptr<ImagePriorSolver> make_torch_solver(const ImagePrior& prior, const RowMatrix& sensitivity,
                                                    Device device, ImagePriorSolver::Execution execution);

namespace redn {

std::unique_ptr<Learner> make_torch_learner(Model& model, Device device, double rate);
std::unique_ptr<Predictor> make_torch_predictor(const Model& model, Device device);

}  // namespace redn
}  // namespace eit
