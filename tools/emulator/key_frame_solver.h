#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "recon/forward/simulator.h"
#include "tools/emulator/culture_cycle.h"

namespace eit::emulator {

/// Solves key frames in order, on a thread of its own. One other thread may call.
class KeyFrameSolver {
 public:
  struct Setup {
    Sensor sensor;
    Layout layout;
    double current_a = 0;
    double contact = 0;  ///< As Simulator takes it.

    bool operator==(const Setup&) const = default;
  };

  KeyFrameSolver(Setup setup, std::vector<KeyFrame> keys);

  [[nodiscard]] const Setup& setup() const { return setup_; }
  [[nodiscard]] const std::vector<KeyFrame>& keys() const { return keys_; }

  /// Of the keys that are solved so far. Rethrows the solver's exception.
  [[nodiscard]] std::span<const FrameSet> get_solutions() const;

  /// Exists once the first key is solved.
  [[nodiscard]] const Simulator& simulator() const { return *simulator_; }

 private:
  void solve_keys(const std::stop_token& stop);

  Setup setup_;
  std::vector<KeyFrame> keys_;

  // The thread writes these, and then raises `solved_count_` or `failed_`.
  std::unique_ptr<Simulator> simulator_;
  std::vector<FrameSet> solutions_;
  std::exception_ptr failure_;
  std::atomic<std::size_t> solved_count_ = 0;
  std::atomic<bool> failed_ = false;
  std::jthread thread_;
};

/// Lets wells with one setup share a solver. All its users must have the same keys for the same setup.
class SolverPool {
 public:
  std::shared_ptr<const KeyFrameSolver> get_solver(const KeyFrameSolver::Setup& setup, std::vector<KeyFrame> keys);

 private:
  std::vector<std::weak_ptr<const KeyFrameSolver>> solvers_;
};

}  // namespace eit::emulator
