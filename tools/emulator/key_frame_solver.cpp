#include "tools/emulator/key_frame_solver.h"

#include <sys/resource.h>

#include <chrono>
#include <utility>

#include "protocol/util/sleep.h"

namespace eit::emulator {

KeyFrameSolver::KeyFrameSolver(Setup setup, std::vector<KeyFrame> keys)
    : setup_(std::move(setup)),
      keys_(std::move(keys)),
      solutions_(keys_.size()),
      thread_([this](const std::stop_token& stop) {
        try {
          solve_keys(stop);
        } catch (...) {
          failure_ = std::current_exception();
          failed_ = true;
        }
      }) {}

std::span<const FrameSet> KeyFrameSolver::get_solutions() const {
  if (failed_) std::rethrow_exception(failure_);
  return std::span(solutions_).first(solved_count_);
}

void KeyFrameSolver::solve_keys(const std::stop_token& stop) {
  // A key frame is solved this long before interpolation first needs it.
  constexpr double kSolveAheadSeconds = 3;
  const auto start_time = std::chrono::steady_clock::now();
  simulator_ = std::make_unique<Simulator>(setup_.sensor, setup_.layout, setup_.current_a, setup_.contact,
                                           Simulator::MeshDensity::kMedium);
  for (std::size_t key = 0; key < keys_.size() && !stop.stop_requested(); ++key) {
    solutions_[key] = simulator_->measure(keys_[key].scene);
    solved_count_ = key + 1;
    // The daemon may share these cores. So later keys are solved at a lower priority, and only shortly before use.
    if (key == 0) setpriority(PRIO_PROCESS, 0, 3);
    const std::chrono::duration<double> delay(keys_[key].seconds - kSolveAheadSeconds);
    sleep_until(start_time + std::chrono::duration_cast<std::chrono::nanoseconds>(delay), stop);
  }
}

std::shared_ptr<const KeyFrameSolver> SolverPool::get_solver(const KeyFrameSolver::Setup& setup,
                                                             std::vector<KeyFrame> keys) {
  std::erase_if(solvers_, [](const auto& solver) { return solver.expired(); });
  for (const auto& entry : solvers_) {
    if (auto solver = entry.lock(); solver->setup() == setup) return solver;
  }
  auto solver = std::make_shared<const KeyFrameSolver>(setup, std::move(keys));
  solvers_.push_back(solver);
  return solver;
}

}  // namespace eit::emulator
