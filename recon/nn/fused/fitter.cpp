#include "recon/nn/fused/fitter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "recon/nn/fused/accelerator.h"
#include "recon/nn/fused/layout.h"

namespace eit::fused {

Fitter::Fitter(const Graph& graph, int modes, Device device)
    : batch_(device == Device::kCuda ? get_shared_batch(graph, modes) : nullptr),
      backend_(batch_ ? batch_->make_backend() : make_cpu_backend()),
      parameter_count_(graph.parameter_count()) {
  LaidOut laid_out = lay_out(graph, modes, *backend_);
  program_ = std::make_unique<Program>(std::move(laid_out.program));
  scratch_ = laid_out.scratch;
  backend_->load(*program_);
  set_penalty_weights(std::vector<float>(program_->objective.image.pixels, 1));
}

void Fitter::reset(std::span<const float> parameters) {
  backend_->clear(scratch_.data(), scratch_.size());
  backend_->upload(program_->adam.parameters.value, parameters);
  backend_->upload(program_->adam.start, parameters);
  stale_from_ = 0;
  fusion_powers_ = branch_powers_ = {};
}

std::array<std::span<float>, 4> Fitter::list_state_runs() const {
  const Adam& adam = program_->adam;
  const int fusion_layer = program_->first_fusion_layer;
  const Buffer joint = fusion_layer > 0 ? program_->layers[fusion_layer - 1].y : Buffer{};
  return {std::span(adam.parameters.value, parameter_count_), std::span(adam.first, parameter_count_),
          std::span(adam.second, parameter_count_),
          std::span(joint.gradient, joint.branches * joint.channels * joint.pixels)};
}

std::size_t Fitter::state_size() const { return 3 * parameter_count_ + list_state_runs().back().size() + 4; }

std::vector<float> Fitter::state() {
  std::vector<float> values;
  for (const std::span<float> run : list_state_runs()) {
    values.resize(values.size() + run.size());
    backend_->download(run.data(), std::span(values).last(run.size()));
  }
  values.insert(values.end(),
                {fusion_powers_.first, fusion_powers_.second, branch_powers_.first, branch_powers_.second});
  return values;
}

void Fitter::resume(std::span<const float> state) {
  for (const std::span<float> run : list_state_runs()) {
    backend_->upload(run.data(), state.first(run.size()));
    state = state.subspan(run.size());
  }
  fusion_powers_ = {state[0], state[1]};
  branch_powers_ = {state[2], state[3]};
  stale_from_ = 0;
}

void Fitter::set_input(Value input, std::span<const float> values) {
  backend_->upload(program_->layers[input].y.value, values);
  stale_from_ = std::min(stale_from_, input);
}

void Fitter::set_basis(std::span<const float> basis) { backend_->upload(program_->objective.basis, basis); }

void Fitter::set_penalty_weights(std::span<const float> weights) {
  backend_->upload(program_->objective.penalty_weight, weights);
}

void Fitter::set_data(std::span<const float> data) { backend_->upload(program_->objective.target, data); }

void Fitter::iterate(Controls controls, bool updates_branches) {
  catch_up();
  const auto advance = [&](BetaPowers& powers) {
    powers = {powers.first * controls.adam_beta1, powers.second * controls.adam_beta2};
    return std::pair(controls.rate / (1 - powers.first), 1 / (1 - powers.second));
  };
  if (updates_branches) std::tie(controls.branch_rate, controls.branch_second_scale) = advance(branch_powers_);
  std::tie(controls.rate, controls.second_scale) = advance(fusion_powers_);
  const auto numbers = std::bit_cast<std::array<float, sizeof(Controls) / sizeof(float)>>(controls);
  backend_->upload(reinterpret_cast<float*>(program_->controls), numbers);
  backend_->iterate(updates_branches ? 0 : program_->first_fusion_layer);
}

void Fitter::read_output(std::span<float> values) {
  catch_up();
  backend_->download(program_->objective.image.value, values);
}

void Fitter::read_parameters(std::size_t offset, std::span<float> values) {
  backend_->download(program_->adam.parameters.value + offset, values);
}

std::vector<float> Fitter::gradient() {
  std::vector<float> values(parameter_count_);
  backend_->download(program_->adam.parameters.gradient, values);
  return values;
}

void Fitter::catch_up() {
  const int layers = static_cast<int>(program_->layers.size());
  if (stale_from_ < layers) backend_->forward(stale_from_);
  stale_from_ = layers;
}

}  // namespace eit::fused
