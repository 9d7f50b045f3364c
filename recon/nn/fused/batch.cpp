#include "recon/nn/fused/batch.h"

#include <vector>

namespace eit::fused {

void Batch::run_pass(Backend& well, Pass pass) {
  Request request{&well, pass};
  std::unique_lock lock(mutex_);
  pending_.push_back(&request);
  // The oldest request's thread launches, so a single well needs no second thread.
  request.changed.wait(lock, [&] { return request.is_done || (!is_launching_ && pending_.front() == &request); });
  if (!request.is_done) launch_oldest(lock);
  if (failure_) std::rethrow_exception(failure_);
}

void Batch::launch_oldest(std::unique_lock<std::mutex>& lock) {
  const Pass pass = pending_.front()->pass;
  std::vector<Request*> requests;
  std::vector<Backend*> wells;
  for (Request* request : pending_) {
    if (request->pass != pass || requests.size() == kMaxActiveWells) continue;
    requests.push_back(request);
    wells.push_back(request->well);
  }
  is_launching_ = true;
  std::exception_ptr failure = failure_;
  lock.unlock();
  try {
    if (!failure) launch_pass(pass, wells);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  failure_ = failure;
  is_launching_ = false;
  for (Request* request : requests) request->is_done = true;
  std::erase_if(pending_, [](const Request* request) { return request->is_done; });
  if (!pending_.empty()) pending_.front()->changed.notify_one();
  for (Request* request : requests) request->changed.notify_one();
}

}  // namespace eit::fused
