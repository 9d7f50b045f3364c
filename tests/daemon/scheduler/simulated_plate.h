#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "daemon/scheduler.h"
#include "tests/recon/rig.h"

namespace eit {

/// What outlasts a restart of the daemon.
struct StoredWell {
  std::optional<SavedBaseline> baseline;
  std::vector<float> warm_state;
};

/// The daemon's Scheduler, from its start to its stop, on wells whose experiment is kept in memory.
class SimulatedPlate {
 public:
  /// Called on the scheduler's threads.
  using ResultHandler = std::function<void(std::size_t well_index, Result result)>;

  /// A well for each of `stored`, which it updates; one without a baseline gathers one. `stored` must outlive this.
  SimulatedPlate(const Rig::Setup& setup, const Layout& layout, std::vector<StoredWell>& stored,
                 ResultHandler handle_result);
  /// Stops the scheduler, which saves the warm states.
  ~SimulatedPlate();

  /// The workers derive their deadlines from it.
  void set_frame_period(Seconds period);

  /// Any thread may call.
  void submit(std::size_t well_index, FrameSet frame);

  /// Waits until `condition` holds. Throws if the scheduler fails, or after a timeout.
  void wait_until(const std::function<bool()>& condition) const;

  [[nodiscard]] const Monitor& get_monitor(std::size_t well_index) const { return monitors_[well_index]; }

 private:
  class Well;

  Settings settings_;
  ResultHandler handle_result_;
  std::deque<Monitor> monitors_;
  std::vector<std::unique_ptr<Well>> wells_;
  Watchdog watchdog_;
  Stages stages_;
  std::optional<Scheduler> scheduler_;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace eit
