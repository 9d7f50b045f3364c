#include "recon/nn/torch/image_prior_solver.h"

#ifdef EIT_CUDA
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#endif

#include "recon/nn/torch/factories.h"
#include "recon/nn/torch/network.h"
#include "recon/nn/torch/processor.h"

namespace eit {
namespace {

constexpr double kMomentum = 0.9;
constexpr double kMemory = 0.999;
constexpr double kEpsilon = 1e-8;

TorchOptions options_for(Device device, ImagePriorSolver::Execution execution) {
  const bool cuda = device == Device::kCuda;
  TorchOptions options{.device = cuda ? at::kCUDA : at::kCPU};
  if (execution == ImagePriorSolver::Execution::kPlain) return options;
  options.precision = cuda || cpu_multiplies_bfloat16() ? at::kBFloat16 : at::kFloat;
  options.tuned = true;
  return options;
}

at::Tensor tensor_of(const RowMatrix& matrix, at::Device device) {
  return at::from_blob(const_cast<float*>(matrix.data()), {matrix.rows(), matrix.cols()})
      .to(device, at::kFloat, false, true);
}

struct SolverState {
  using Execution = ImagePriorSolver::Execution;

  ImagePrior prior;
  Execution execution;
  TorchNetwork network;
  at::Tensor sensitivity;
  at::Tensor voltages;
  at::Tensor first = at::zeros_like(network.parameters());
  at::Tensor second = at::zeros_like(network.parameters());
  at::Tensor steps = at::zeros({}, first.options());
#ifdef EIT_CUDA
  std::unique_ptr<at::cuda::CUDAGraph> replay;

  /// Records one iteration. A few run first, in which cuDNN times its algorithms and the allocator settles.
  void capture() {
    at::globalContext().setBenchmarkCuDNN(true);
    at::cuda::getCurrentCUDAStream().synchronize();
    // What earlier recipes left behind belongs to their streams and graphs, and would pile up.
    c10::cuda::CUDACachingAllocator::emptyCache();
    const at::cuda::CUDAStreamGuard on(at::cuda::getStreamFromPool());
    for (int k = 0; k < 2; ++k) iterate();
    replay = std::make_unique<at::cuda::CUDAGraph>();
    replay->capture_begin();
    iterate();
    replay->capture_end();
    on.current_stream().synchronize();
  }
#endif

  void iterate() {
    const at::Tensor misfit = network.forward().flatten(1).mm(sensitivity.t()) - voltages;
    // The mean of such small squares would have gradients below Adam's epsilon.
    network.backward(prior.squared_loss ? misfit.square().sum() : misfit.abs().mean());
    const at::Tensor& gradient = network.gradient();
    steps += 1;
    if (execution == Execution::kTuned) {
      at::_fused_adam_({network.parameters()}, {gradient}, {first}, {second}, {}, {steps}, prior.rate, kMomentum,
                       kMemory, 0, kEpsilon, false, false);
      return;
    }
    const auto step = steps.item<double>();
    first.lerp_(gradient, 1 - kMomentum);
    second.mul_(kMemory).addcmul_(gradient, gradient, 1 - kMemory);
    const at::Tensor spread = second.sqrt().div_(std::sqrt(1 - std::pow(kMemory, step))).add_(kEpsilon);
    network.parameters().addcdiv_(first, spread, -prior.rate / (1 - std::pow(kMomentum, step)));
  }
};

class TorchSolver final : public ImagePriorSolver {
 public:
  TorchSolver(const ImagePrior& prior, const RowMatrix& sensitivity, Device device, Execution execution);

  void start(const RowMatrix& voltages, int seed) override;
  void iterate() override;
  [[nodiscard]] RowMatrix images() override;
  void read_attention(ImageSet& images) const override;

 private:
  std::unique_ptr<SolverState> state_;
};

TorchSolver::TorchSolver(const ImagePrior& prior, const RowMatrix& sensitivity, Device device, Execution execution) {
  const int frequencies = prior.graph.shape(prior.graph.output()).channels;
  const TorchOptions options = options_for(device, execution);
  state_ = std::make_unique<SolverState>(prior, execution, TorchNetwork(prior.graph, options),
                                         tensor_of(sensitivity, options.device),
                                         at::zeros({frequencies, sensitivity.rows()}, options.device));
  if (execution == Execution::kPlain) return;
  if (device == Device::kCpu) keep_freed_memory();
#ifdef EIT_CUDA
  if (device == Device::kCuda) state_->capture();
#endif
}

void TorchSolver::start(const RowMatrix& voltages, int seed) {
  SolverState& s = *state_;
  s.network.set_parameters(s.prior.graph.starting_parameters(seed));
  s.network.set_input(0, uniform_noise(s.prior.graph.shape(0), seed));
  s.voltages.copy_(tensor_of(voltages, at::kCPU));
  for (const at::Tensor& tensor : {s.first, s.second, s.steps}) tensor.zero_();
}

void TorchSolver::iterate() {
#ifdef EIT_CUDA
  if (state_->replay) return state_->replay->replay();
#endif
  state_->iterate();
}

RowMatrix TorchSolver::images() {
  const at::Tensor images = state_->network.forward().detach().flatten(1).cpu().contiguous();
  return Eigen::Map<const RowMatrix>(images.data_ptr<float>(), images.size(0), images.size(1));
}

void TorchSolver::read_attention(ImageSet& images) const {
  const Node& last = state_->prior.graph.nodes().back();
  if (last.op != Op::kAttention) return;
  const auto rows = [&](const Parameter& part) {
    return state_->network.parameters().narrow(0, part.offset, part.count).cpu().view({-1, last.shape.channels});
  };
  const auto values = [](const at::Tensor& x) {
    return std::vector(x.data_ptr<float>(), x.data_ptr<float>() + x.numel());
  };
  images.attention = values(rows(last.weights).softmax(1));
  images.scales = values(rows(last.bias));
}

}  // namespace

std::unique_ptr<ImagePriorSolver> make_torch_solver(const ImagePrior& prior, const RowMatrix& sensitivity,
                                                    Device device, ImagePriorSolver::Execution execution) {
  return std::make_unique<TorchSolver>(prior, sensitivity, device, execution);
}

}  // namespace eit
