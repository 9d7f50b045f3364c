#pragma once

#include <memory>

#include "recon/nn/redn/learner.h"
#include "recon/nn/torch/image_prior_solver.h"

namespace eit {

/// All that needs LibTorch. It is in a shared library of its own, since loading LibTorch takes about 0.4 s and 130 MB,
/// and the default method does without it.
class TorchModule {
 public:
  virtual ~TorchModule() = default;

  /// `sensitivity` is J: [measurement, pixel of the whole square].
  [[nodiscard]] virtual std::unique_ptr<ImagePriorSolver> make_solver(const ImagePrior& prior,
                                                                      const RowMatrix& sensitivity, Device device,
                                                                      ImagePriorSolver::Execution execution) const = 0;

  /// `model` must outlive the result. `rate` is the largest learning rate. Throws InputError if the model's weights do
  /// not fit its design.
  [[nodiscard]] virtual std::unique_ptr<redn::Learner> make_learner(redn::Model& model, Device device,
                                                                    double rate) const = 0;

  /// Throws InputError if the model's weights do not fit its design.
  [[nodiscard]] virtual std::unique_ptr<redn::Predictor> make_predictor(const redn::Model& model,
                                                                        Device device) const = 0;

  /// left * right, or left * right^T, on all of LibTorch's threads.
  [[nodiscard]] virtual RowMatrix multiply(const RowMatrix& left, const RowMatrix& right,
                                           bool transposes_right) const = 0;
};

/// Loads the library at the first call. Throws std::runtime_error if it cannot. Any thread may call.
const TorchModule& load_torch_module();

}  // namespace eit
