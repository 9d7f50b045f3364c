#include <hwy/targets.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "recon/nn/fused/fitter.h"
#include "recon/nn/mba_net.h"
#include "recon/nn/torch/network.h"
#include "tests/recon/devices.h"
#include "tests/recon/rig.h"

// LibTorch defines a CHECK of its own, so these tests use REQUIRE.

namespace eit {
namespace {

constexpr int kModes = 48;
constexpr fused::Controls kControls{.rate = 0.003F,
                                    .adam_beta1 = 0.8F,
                                    .adam_beta2 = 0.95F,
                                    .decay = 20,
                                    .edge_weight = 0.05F,
                                    .edge_knee = 0.5F,
                                    .edge_softness = 0.06F,
                                    .area_weight = 0.02F,
                                    .area_knee = 0.9F,
                                    .area_softness = 0.04F,
                                    .peak_weight = 0.01F,
                                    .limit_weight = 0.1F};

std::span<float> numbers(const at::Tensor& tensor) { return {tensor.data_ptr<float>(), std::size_t(tensor.numel())}; }

double relative_error(const at::Tensor& value, const at::Tensor& reference) {
  return ((value.cpu() - reference).norm() / reference.norm()).item<double>();
}

/// A network with random inputs and a random objective, whose loss is written out for autograd.
struct Example {
  explicit Example(const MbaDesign& design) : net(design) {
    at::manual_seed(design.frequencies);
    basis = at::randn({kModes, design.image_size * design.image_size / 4}) / design.image_size;
    data = at::rand({2, design.frequencies, kModes});
    limits = at::rand(design.frequencies);
    penalty_weights = at::rand({design.image_size, design.image_size});
    parameters = at::tensor(net.graph.starting_parameters(3));
    parameters += 0.05 * at::randn_like(parameters);
    for (Value k = 0; k <= net.graph.output(); ++k) {
      if (net.graph.nodes()[k].op == Op::kInput) inputs.emplace_back(k, at::randn(net.graph.shape(k).count()));
    }
  }

  [[nodiscard]] at::Tensor loss(const at::Tensor& image) const {
    const at::Tensor pixel_weights = penalty_weights.to(image.device());
    const auto penalty = [&](const at::Tensor& squares, double weight, double knee, double softness) {
      const at::Tensor t = (squares.mean(0) + softness * softness).sqrt();
      return image.size(0) * weight * knee * (pixel_weights * (t / knee).log1p()).sum();
    };
    // Each neighbour's squared step, and none beyond the border.
    const int64_t size = image.size(1);
    const at::Tensor padded = at::constant_pad_nd(image, {1, 1, 1, 1});
    const at::Tensor inside = at::constant_pad_nd(at::ones_like(image), {1, 1, 1, 1});
    at::Tensor edges = at::zeros_like(image);
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 3; ++column) {
        const auto shifted = [&](const at::Tensor& x) { return x.narrow(1, row, size).narrow(2, column, size); };
        edges = edges + shifted(inside) * (shifted(padded) - image).square() / (row == 1 || column == 1 ? 3 : 12);
      }
    }
    const at::Tensor given = data.to(image.device());
    const at::Tensor misfit = at::avg_pool2d(image, 2).flatten(1).mm(basis.to(image.device()).t()) - given[0];
    const fused::Controls& c = kControls;
    return (given[1] * misfit.square()).sum() / 2 + c.peak_weight * (pixel_weights * image.square()).sum() / 2 +
           c.limit_weight * (image.abs() - limits.to(image.device()).view({-1, 1, 1})).relu().square().sum() / 2 +
           penalty(edges, c.edge_weight, c.edge_knee, c.edge_softness) +
           penalty(image.square(), c.area_weight, c.area_knee, c.area_softness);
  }

  struct Pass {
    at::Tensor output;
    at::Tensor gradient;
  };

  [[nodiscard]] Pass autograd(const at::Tensor& at, TorchOptions options = {}) const {
    TorchNetwork network(net.graph, options);
    network.set_parameters(numbers(at));
    for (const auto& [input, values] : inputs) network.set_input(input, numbers(values));
    const at::Tensor output = network.forward();
    network.backward(loss(output));
    return {output.detach().contiguous(), network.gradient()};
  }

  [[nodiscard]] fused::Fitter fitter(Device device) const {
    fused::Fitter made(net.graph, kModes, device);
    made.reset(numbers(parameters));
    made.set_basis(numbers(basis));
    made.set_penalty_weights(numbers(penalty_weights));
    made.set_data(numbers(at::cat({data.flatten(), limits})));
    for (const auto& [input, values] : inputs) made.set_input(input, numbers(values));
    return made;
  }

  MbaNet net;
  std::vector<std::pair<Value, at::Tensor>> inputs;
  at::Tensor parameters;
  at::Tensor basis;
  at::Tensor data;
  at::Tensor limits;
  at::Tensor penalty_weights;
};

/// Follows four fused iterations with autograd and a textbook Adam. The branches skip the second and the third step.
void check_fused(const Example& example, Device device) {
  fused::Fitter fitter = example.fitter(device);
  const at::Tensor parameters = example.parameters.clone();
  at::Tensor first = at::zeros_like(parameters), second = at::zeros_like(parameters);
  at::Tensor sum = at::zeros_like(parameters), step_counts = at::zeros_like(parameters);
  // The first parameters after the guide are those of the convolution that follows the concatenation.
  const at::Tensor is_fusion =
      at::arange(parameters.numel()) >= std::int64_t(example.net.graph.nodes()[example.net.guide + 2].weights.offset);
  for (const int step : {1, 2, 3, 4}) {
    const bool updates_branches = step == 1 || step == 4;
    const at::Tensor is_updated = is_fusion.logical_or(at::scalar_tensor(updates_branches, at::kBool));
    const auto expected = example.autograd(parameters);
    const at::Tensor output = at::full_like(expected.output, NAN);
    fitter.read_output(numbers(output));
    REQUIRE(relative_error(output, expected.output) < 1e-4);

    fitter.iterate(kControls, updates_branches);
    const at::Tensor gradient = is_updated * at::tensor(fitter.gradient());
    const at::Tensor due = is_updated * sum.add_(expected.gradient);
    sum -= due;
    for (const Node& node : example.net.graph.nodes()) {
      for (const Parameter& part : {node.weights, node.bias}) {
        const auto of = [&](const at::Tensor& all) { return all.narrow(0, part.offset, part.count); };
        const auto allowed = 0.01 * of(due).norm() + 1e-5 * due.norm();
        CAPTURE(step, node.op, part.offset);
        REQUIRE((of(gradient) - of(due)).norm().item<double>() <= allowed.item<double>());
      }
    }
    step_counts += is_updated;
    first = at::where(is_updated, at::lerp(gradient, first, kControls.adam_beta1), first);
    second = at::where(is_updated, at::lerp(gradient.square(), second, kControls.adam_beta2), second);
    const at::Tensor spread = (second / (1 - at::pow(kControls.adam_beta2, step_counts)) + 1e-12).sqrt();
    const at::Tensor rate = is_updated * kControls.rate / (1 - at::pow(kControls.adam_beta1, step_counts));
    parameters.sub_(rate * (first / spread + kControls.decay * (parameters - example.parameters)));
  }
}

}  // namespace

TEST_CASE("the published network has the published number of parameters") {
  REQUIRE(MbaNet(MbaDesign{}).graph.parameter_count() == 57'938'856);
}

TEST_CASE("the fused kernels agree with autograd") {
  const auto [frequencies, size] = GENERATE(std::pair{1, 32}, std::pair{4, 64}, std::pair{7, 64}, std::pair{2, 128});
  const Example example(live_design(frequencies, size));
  for (const Device device : usable_devices()) {
    CAPTURE(frequencies, size, device);
    check_fused(example, device);
  }
}

TEST_CASE("a resumed fit continues exactly like the original") {
  const Example example(live_design(4, 64));
  const auto state_after = [](fused::Fitter& fitter, int iterations) {
    for (int k = 0; k < iterations; ++k) fitter.iterate(kControls, k % 3 == 2);
    return fitter.state();
  };
  for (const Device device : usable_devices()) {
    CAPTURE(device);
    fused::Fitter original = example.fitter(device), resumed = example.fitter(device);
    const std::vector<float> saved = state_after(original, 10);
    REQUIRE(saved.size() == original.state_size());
    REQUIRE(state_after(resumed, 3) != saved);
    resumed.resume(saved);
    REQUIRE(state_after(resumed, 20) == state_after(original, 20));
  }
}

TEST_CASE("against the clock one iteration always runs, and more while there is time") {
  Rig rig({});
  const Scene scene = rig.random_scene(9);
  for (const Device device : usable_devices()) {
    CAPTURE(device);
    const auto pipeline = rig.pipeline({.device = device});
    for (const int allowed : {1, 7}) {
      int asked = 0;
      REQUIRE(pipeline->image(rig.measure(scene), [&] { return ++asked < allowed; })->iterations == allowed);
    }
    const ImageSet settled = *pipeline->image(rig.measure(scene), [] { return true; });
    REQUIRE(settled.iterations > 500);
    REQUIRE(rig.score(settled, scene).cc > 0.88);
  }
}

#ifndef HWY_COMPILE_ONLY_STATIC
TEST_CASE("they do so on every instruction set of this processor") {
  const Example example(live_design(3, 64));
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    CAPTURE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check_fused(example, Device::kCpu);
  }
  hwy::SetSupportedTargetsForTest(0);
}
#endif

TEST_CASE("batching, memory order and reduced precision leave the published network's results alone") {
  const Example example({.frequencies = 3,
                         .image_size = 32,
                         .branch_size = 32,
                         .fusion_size = 32,
                         .stem = 8,
                         .encoders = {16, 24},
                         .bridge = 32,
                         .decoders = {24, 16},
                         .tail = 32});
  const auto plain = example.autograd(example.parameters);
  const bool reduced = GENERATE(false, true);
  for (const Device device : usable_devices()) {
    CAPTURE(reduced, device);
    const bool cuda = device == Device::kCuda;
    const auto tuned = example.autograd(
        example.parameters,
        {.device = cuda ? at::kCUDA : at::kCPU, .precision = reduced ? at::kBFloat16 : at::kFloat, .tuned = true});
    // cuDNN rounds float32 products to ten bits.
    const double rounding = reduced ? 1e-2 : cuda ? 2e-3 : 1e-4;
    REQUIRE(relative_error(tuned.output, plain.output) < rounding);
    REQUIRE(relative_error(tuned.gradient, plain.gradient) < 30 * rounding);
  }
}

}  // namespace eit
