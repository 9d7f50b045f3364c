#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <span>

#include "recon/nn/fused/backend.h"

namespace eit::fused {

/// Backend::iterate(first_layer), or Backend::forward(first_layer).
struct Pass {
  bool is_iteration = false;
  int first_layer = 0;

  auto operator<=>(const Pass&) const = default;
};

/// The well axis of the executor. Each well has a Backend with its own memory and its own calling thread, and all have
/// programs of one shape. Requests for the same pass that accumulate during one launch are combined into the next.
class Batch {
 public:
  static constexpr std::size_t kMaxActiveWells = 128;

  virtual ~Batch() = default;

  /// A new well. It must not outlive this batch. Any thread may call.
  virtual std::unique_ptr<Backend> make_backend() = 0;

  /// For those backends: returns once `pass` has run on `well`. After a launch has thrown, every call rethrows that
  /// exception. Any thread may call.
  void run_pass(Backend& well, Pass pass);

 private:
  /// Runs `pass` on `active_wells` alone, and waits for it. Calls do not overlap.
  virtual void launch_pass(Pass pass, std::span<Backend* const> active_wells) = 0;

  struct Request {
    Backend* well;
    Pass pass;
    bool is_done = false;
    std::condition_variable changed;
  };

  /// The oldest pending request and those for the same pass. Releases `lock` during the launch.
  void launch_oldest(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::deque<Request*> pending_;
  bool is_launching_ = false;
  std::exception_ptr failure_;
};

/// These two exist only in a build with CUDA.
bool has_cuda_device();
std::unique_ptr<Batch> make_cuda_batch();

}  // namespace eit::fused
