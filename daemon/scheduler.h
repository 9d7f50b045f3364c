#pragma once

#include <atomic>
#include <deque>
#include <stop_token>
#include <vector>

#include "daemon/stages.h"
#include "daemon/turn_queue.h"
#include "daemon/watchdog.h"
#include "daemon/worker.h"

namespace eit {

/// Runs the workers of all wells on one pool of threads, a frame set at a turn. Wells of the same geometry share one
/// forward model. The pool has a thread for each core; or, where a GPU batches the wells, one for each well, so that
/// any number of them can wait for the same launch. After an error on the GPU the wells go on with the CPU.
class Scheduler {
 public:
  /// `layouts` is by well, and the wells must outlive this. Throws InputError if the settings or the device cannot
  /// serve.
  Scheduler(std::vector<WellContext*> wells, const std::vector<Layout>& layouts, Watchdog& watchdog);

  /// Never waits. Any thread may call.
  void submit(std::size_t well_index, Acquired frame_set);

  /// Once the experiment is open: builds the models and works, until the stages end.
  void run(Stages& stages);

  /// After `run` and the last `submit`.
  void finish();

 private:
  void build_models(const std::stop_token& stop);
  void request_idle_turns(const std::stop_token& stop);
  void run_turns(std::size_t thread_index, const std::stop_token& stop);
  void report_device_failure(std::size_t well_index);

  std::vector<WellContext*> wells_;
  Watchdog& watchdog_;
  std::deque<Worker> workers_;
  TurnQueue turns_;
  std::atomic<std::size_t> thread_count_;  ///< Threads beyond it take no more turns.
};

}  // namespace eit
