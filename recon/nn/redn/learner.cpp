#include "recon/nn/redn/learner.h"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "recon/math/random_generator.h"
#include "recon/nn/redn/network.h"
#include "recon/nn/redn/tensor.h"
#include "recon/nn/torch/factories.h"
#include "recon/nn/torch/processor.h"

namespace eit::redn {
namespace {

using at::Tensor;

constexpr double kAdamShare = 0.1;
constexpr double kMomentum = 0.9;
constexpr double kMemory = 0.99;
constexpr double kPriorWeight = 0.1;

at::Device device_of(Device device) { return device == Device::kCuda ? at::kCUDA : at::kCPU; }

Tensor copy_to(const RowMatrix& matrix, at::Device device) {
  return view_of(matrix).to(device, at::kFloat, false, true);
}

RowMatrix matrix_of(const Tensor& tensor) {
  RowMatrix matrix(tensor.size(0), tensor.size(1));
  view_of(matrix).copy_(tensor);
  return matrix;
}

RowMatrix starting_weights(const Network& network, int seed) {
  RandomGenerator random(RandomGenerator::Use::kWeights, seed);
  RowMatrix weights(1, network.weight_count());
  float* next = weights.data();
  for (const Network::Parameter& parameter : network.parameters()) {
    next = std::generate_n(next, parameter.rows * parameter.columns,
                           [&] { return parameter.spread * random.draw_normal(); });
  }
  return weights;
}

/// Of the largest rate. It rises over the first steps, holds, and falls to zero over the last 70%.
double share_at(int step, int steps) {
  return std::min({(step + 1) / std::min(50.0, steps / 10.0), 1.0, (steps - step) / (0.7 * steps)});
}

/// The same singular vectors, with singular values near 1: the step of the Muon optimiser. Its Newton-Schulz iteration
/// runs on the Gram matrix, which is far smaller than a convolution's weights.
Tensor orthogonalised(const Tensor& matrix) {
  const Tensor scaled = matrix / (matrix.norm() + 1e-12);
  Tensor gram = scaled.mm(scaled.t());
  Tensor whole;
  for (int i = 0; i < 4; ++i) {
    Tensor factor = at::addmm(gram, gram, gram, -4.775, 2.0315);
    factor.diagonal().add_(3.4445);
    whole = i == 0 ? factor : factor.mm(whole);
    gram = factor.mm(gram).mm(factor);
  }
  return whole.mm(scaled);
}

struct LearnerState {
  Model& model;
  at::Device device;
  double peak_rate;
  Network network{model.design};
  at::ScalarType precision = device.is_cuda() || cpu_multiplies_bfloat16() ? at::kBFloat16 : at::kFloat;
  int done = model.steps_done;
  Tensor weights;
  Tensor moments;  ///< The gradient's running mean, and that of its square.

  /// The error that is reported, and the loss.
  [[nodiscard]] std::pair<Tensor, Tensor> assess(const Network::Output& output, const Tensor& targets) const {
    Tensor image = output.image.to(at::kFloat);
    // Below zero is as good as zero where it will be cut off, but a target must still pull it up.
    if (model.design.non_negative != 0) image = at::where(targets.gt(0), image, image.relu());
    const Tensor energy = targets.square().sum(1) + model.design.voxels() / 2000.0;
    const Tensor errors = (image - targets).square().sum(1) / energy;
    // The root keeps the few hopeless examples from drowning the rest.
    Tensor loss = (errors + 0.01).sqrt().mean();
    if (output.prior.defined()) {
      loss = loss +
             kPriorWeight * at::binary_cross_entropy_with_logits(output.prior.to(at::kFloat), network.support(targets));
    }
    return {errors.mean(), loss};
  }

  /// Muon for the hidden weights, and Adam for the rest.
  void descend(const std::vector<Tensor>& gradients) {
    const double rate = peak_rate * share_at(done, model.steps);
    const std::vector<Tensor> values = network.split(weights), means = network.split(moments[0]),
                              squares = network.split(moments[1]);
    ++done;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Tensor gradient = gradients[i].to(at::kFloat);
      means[i].lerp_(gradient, 1 - kMomentum);
      if (network.parameters()[i].hidden) {
        values[i].sub_(orthogonalised(gradient.lerp(means[i], kMomentum)), rate);
      } else {
        squares[i].lerp_(gradient.square(), 1 - kMemory);
        const Tensor size = (squares[i] / (1 - std::pow(kMemory, done))).sqrt() + 1e-10;
        values[i].addcdiv_(means[i], size, -kAdamShare * rate);
      }
    }
  }
};

class TorchLearner final : public Learner {
 public:
  TorchLearner(Model& model, Device device, double rate);

  double step(const Batch& batch) override;
  void store() override;
  [[nodiscard]] int steps_done() const override { return state_.done; }

 private:
  LearnerState state_;
};

TorchLearner::TorchLearner(Model& model, Device device, double rate) : state_{model, device_of(device), rate} {
  LearnerState& s = state_;
  keep_freed_memory();
  at::globalContext().setDeterministicCuDNN(true);
  if (model.weights.size() == 0) model.weights = starting_weights(s.network, model.seed);
  s.weights = copy_to(model.weights, s.device);
  s.moments = model.moments.rows() == 2 ? copy_to(model.moments, s.device)
                                        : at::zeros({2, s.weights.numel()}, s.weights.options());
}

double TorchLearner::step(const Batch& batch) {
  LearnerState& s = state_;
  std::vector<Tensor> leaves = s.network.split(s.weights.to(s.precision));
  for (Tensor& leaf : leaves) leaf = leaf.detach().requires_grad_();
  const Network::Output output = s.network.run(leaves, view_of(batch.inputs).to(s.device, s.precision));
  const auto [error, loss] = s.assess(output, view_of(batch.targets).to(s.device));
  if (!std::isfinite(loss.item<double>()))
    throw std::runtime_error("training has diverged. Start again with a lower rate.");
  s.descend(torch::autograd::grad({loss}, leaves));
  return error.item<double>();
}

void TorchLearner::store() {
  LearnerState& s = state_;
  s.model.steps_done = s.done;
  s.model.weights = matrix_of(s.weights);
  s.model.moments = s.model.finished() ? RowMatrix() : matrix_of(s.moments);
}

class TorchPredictor final : public Predictor {
 public:
  TorchPredictor(const Model& model, Device device)
      : network_(model.design), device_(device_of(device)), weights_(network_.split(copy_to(model.weights, device_))) {}

  [[nodiscard]] RowMatrix predict(const RowMatrix& inputs) const override {
    const c10::InferenceMode no_gradients;
    const OneThread alone;
    const Tensor image = network_.run(weights_, view_of(inputs).to(device_)).image;
    return matrix_of(network_.design().non_negative != 0 ? image.relu() : image);
  }

 private:
  Network network_;
  at::Device device_;
  std::vector<Tensor> weights_;
};

}  // namespace

std::unique_ptr<Learner> make_torch_learner(Model& model, Device device, double rate) {
  return std::make_unique<TorchLearner>(model, device, rate);
}

std::unique_ptr<Predictor> make_torch_predictor(const Model& model, Device device) {
  return std::make_unique<TorchPredictor>(model, device);
}

}  // namespace eit::redn
