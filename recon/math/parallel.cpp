#include "recon/math/parallel.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace eit {
namespace {

/// One core is left to the callers.
int count_pool_threads() {
  static const int kCount = static_cast<int>(std::max(2U, std::thread::hardware_concurrency())) - 1;
  return kCount;
}

/// Starts its threads as they are needed, and is never destroyed.
class ThreadPool {
 public:
  void submit(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (std::ssize(tasks_) > idle_count_ && thread_count_ < count_pool_threads()) start_thread();
    has_task_.notify_one();
  }

  void start_all_threads() {
    const std::scoped_lock lock(mutex_);
    while (thread_count_ < count_pool_threads()) start_thread();
  }

 private:
  void start_thread() {
    std::thread([this] { run_tasks(); }).detach();
    ++thread_count_;
  }

  std::function<void()> take_task() {
    std::unique_lock lock(mutex_);
    ++idle_count_;
    has_task_.wait(lock, [&] { return !tasks_.empty(); });
    --idle_count_;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  [[noreturn]] void run_tasks() {
    while (true) take_task()();
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::deque<std::function<void()>> tasks_;
  int thread_count_ = 0;
  int idle_count_ = 0;
};

ThreadPool& get_pool() {
  static ThreadPool* pool = [] {
    // The child of a fork has none of the threads.
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&get_pool()); });
    return new ThreadPool;
  }();
  return *pool;
}

}  // namespace

void start_thread_pool() { get_pool().start_all_threads(); }

void submit_task(std::function<void()> task) { get_pool().submit(std::move(task)); }

void parallel_for(int count, const std::function<void(int)>& work, const std::function<void(int)>& on_progress) {
  constexpr int kMaxThreadCount = 8;  // Each thread that builds a well's model holds a factorisation.
  std::atomic<int> next_index = 0, finished_count = 0;
  std::exception_ptr error;
  std::once_flag first_error;
  const auto run = [&](bool reports) {
    try {
      for (int index = next_index++; index < count; index = next_index++) {
        work(index);
        ++finished_count;
        if (reports) on_progress(finished_count);
      }
    } catch (...) {
      next_index = count;
      std::call_once(first_error, [&] { error = std::current_exception(); });
    }
  };
  const int thread_count = std::min({count, kMaxThreadCount, count_pool_threads() + 1});
  std::vector<std::shared_future<void>> helpers;
  for (int index = 1; index < thread_count; ++index) helpers.push_back(start_task([&] { run(false); }));
  run(static_cast<bool>(on_progress));
  for (const std::shared_future<void>& helper : helpers) helper.wait();
  if (error) std::rethrow_exception(error);
}

}  // namespace eit
