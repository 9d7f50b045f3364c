#include <ATen/ops/mm.h>

#include "recon/nn/redn/tensor.h"
#include "recon/nn/torch/factories.h"

namespace eit {
namespace {

class LoadedTorchModule final : public TorchModule {
 public:
  [[nodiscard]] std::unique_ptr<ImagePriorSolver> make_solver(const ImagePrior& prior, const RowMatrix& sensitivity,
                                                              Device device,
                                                              ImagePriorSolver::Execution execution) const override {
    return make_torch_solver(prior, sensitivity, device, execution);
  }

  [[nodiscard]] std::unique_ptr<redn::Learner> make_learner(redn::Model& model, Device device,
                                                            double rate) const override {
    return redn::make_torch_learner(model, device, rate);
  }

  [[nodiscard]] std::unique_ptr<redn::Predictor> make_predictor(const redn::Model& model,
                                                                Device device) const override {
    return redn::make_torch_predictor(model, device);
  }

  [[nodiscard]] RowMatrix multiply(const RowMatrix& left, const RowMatrix& right,
                                   bool transposes_right) const override {
    RowMatrix result(left.rows(), transposes_right ? right.rows() : right.cols());
    at::Tensor output = redn::view_of(result);
    at::mm_out(output, redn::view_of(left), transposes_right ? redn::view_of(right).t() : redn::view_of(right));
    return result;
  }
};

}  // namespace
}  // namespace eit

extern "C" const eit::TorchModule* eit_get_torch_module() {
  static const eit::LoadedTorchModule kModule;
  return &kModule;
}
