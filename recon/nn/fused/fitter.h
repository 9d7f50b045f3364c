#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "protocol/types/imaging.h"
#include "recon/nn/fused/backend.h"
#include "recon/nn/graph.h"

namespace eit::fused {

class Batch;

/// Fits a small graph's output to an Objective with Adam, allocating nothing per iteration. The graph has no strided
/// convolution, and its planes are 1 or at least 8 pixels across, in powers of two.
class Fitter {
 public:
  /// `modes` is the number of rows in the objective's basis, a multiple of kMaxLanes. With Device::kCuda, fitters of
  /// one shape share a Batch, and each may have a thread of its own.
  Fitter(const Graph& graph, int modes, Device device);

  /// Sets the parameters and clears Adam's state. The inputs and the objective are kept.
  void reset(std::span<const float> parameters);

  /// The parameters, Adam's moments and the pending gradient. `resume` takes what `state` gave, after a `reset` of the
  /// same graph.
  [[nodiscard]] std::vector<float> state();
  [[nodiscard]] std::size_t state_size() const;
  void resume(std::span<const float> state);

  void set_input(Value input, std::span<const float> values);
  void set_basis(std::span<const float> basis);
  void set_penalty_weights(std::span<const float> weights);
  /// The objective's target, trust and limit, one after the other.
  void set_data(std::span<const float> data);

  /// One gradient iteration. The bias corrections in `controls` are applied here. The branches, which are the layers
  /// before the graph's last input, step only with `updates_branches`, along the sum of the gradients since their last
  /// step. Without it they cost nothing.
  void iterate(Controls controls, bool updates_branches = true);

  /// The graph's output for the current parameters and inputs.
  void read_output(std::span<float> values);

  /// The current parameters from `offset` on.
  void read_parameters(std::size_t offset, std::span<float> values);

  /// The gradient that the last iteration followed.
  [[nodiscard]] std::vector<float> gradient();

 private:
  /// Adam's betas, to the power of the number of steps.
  struct BetaPowers {
    float first = 1;
    float second = 1;
  };

  void catch_up();
  /// The backend's part of the state.
  [[nodiscard]] std::array<std::span<float>, 4> list_state_runs() const;

  std::shared_ptr<Batch> batch_;  // Null on the CPU.
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Program> program_;
  std::size_t parameter_count_;
  std::span<float> scratch_;  // All that a diverged fit can have filled with NaN.
  int stale_from_ = 0;        // The first layer whose output is out of date.
  BetaPowers fusion_powers_;
  BetaPowers branch_powers_;
};

}  // namespace eit::fused
