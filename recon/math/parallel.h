#pragma once

#include <functional>
#include <future>
#include <utility>

/// One pool of threads for the whole process. Any thread may call these functions, a task in the pool too. A thread
/// that waits for work which has not started runs it itself, so a busy pool cannot cause a deadlock.
namespace eit {

/// Starts all threads now, where otherwise each starts when it is first needed.
void start_thread_pool();

/// Queues `task`, which must not throw.
void submit_task(std::function<void()> task);

/// Runs `work` in the pool, or on the first thread that calls get() or wait(). Unlike that of std::async, the future's
/// destructor does not wait.
template <typename Work>
auto start_task(Work work) {
  auto result = std::async(std::launch::deferred, std::move(work)).share();
  submit_task([result] { result.wait(); });
  return result;
}

/// Calls `work` with 0 to count - 1, in any order, on this thread and on idle ones of the pool. After an exception no
/// further call starts, and the first is rethrown. `on_progress` gets the number of finished calls, on this thread; it
/// may throw to cancel.
void parallel_for(int count, const std::function<void(int)>& work, const std::function<void(int)>& on_progress = {});

}  // namespace eit
