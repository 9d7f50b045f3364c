#include "daemon/scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <thread>
#include <utility>

#include "protocol/util/sleep.h"

namespace eit {
namespace {

/// A well without frame sets gets a turn this often, to follow the plan and to keep its warm state.
constexpr std::chrono::seconds kIdleTurnPeriod{1};

/// The model build logs its progress in steps of this fraction.
constexpr double kLoggedProgressStep = 0.25;

/// The longest that a healthy worker takes over one frame set. The published recipes take minutes on a CPU.
Clock::duration get_frame_timeout(const Pipeline& pipeline) {
  return pipeline.is_slow() ? std::chrono::hours(6) : ticks(60);
}

std::size_t count_cpu_threads(std::size_t well_count) {
  return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, well_count);
}

std::size_t count_threads(const Pipeline& pipeline, std::size_t well_count) {
  if (pipeline.is_batched()) return well_count;
  return pipeline.device() == "cpu" ? count_cpu_threads(well_count) : 1;
}

}  // namespace

Scheduler::Scheduler(std::vector<WellContext*> wells, const std::vector<Layout>& layouts, Watchdog& watchdog)
    : wells_(std::move(wells)), watchdog_(watchdog), turns_(wells_.size()), thread_count_(1) {
  for (std::size_t index = 0; index < wells_.size(); ++index) {
    Worker& worker = workers_.emplace_back(*wells_[index], layouts[index], static_cast<int>(wells_.size()));
    worker.get_pipeline().enable_device_failover();
    thread_count_ = std::max(thread_count_.load(), count_threads(worker.get_pipeline(), wells_.size()));
  }
}

void Scheduler::submit(std::size_t well_index, Acquired frame_set) {
  workers_[well_index].add_frame_set(std::move(frame_set));
  turns_.request_turn(well_index);
}

void Scheduler::run(Stages& stages) {
  std::vector<std::jthread> threads;
  threads.push_back(stages.start("model build", [this](const std::stop_token& stop) {
    build_models(stop);
    request_idle_turns(stop);
  }));
  for (std::size_t index = 1; index < thread_count_; ++index) {
    threads.push_back(stages.start("worker", std::bind_front(&Scheduler::run_turns, this, index)));
  }
  stages.run("worker", std::bind_front(&Scheduler::run_turns, this, 0));
}

void Scheduler::finish() { std::ranges::for_each(workers_, &Worker::finish); }

void Scheduler::build_models(const std::stop_token& stop) {
  for (std::size_t index = 0; index < workers_.size(); ++index) {
    if (workers_[index].has_model()) continue;
    Pipeline& pipeline = workers_[index].get_pipeline();
    const Clock::time_point started = Clock::now();
    double next_logged_progress = 0;
    const auto report_progress = [&](double progress) {
      watchdog_.expect("model build", Clock::now() + get_frame_timeout(pipeline));
      for (WellContext* well : wells_) {
        if (progress < 1 && well->settings.sensor == wells_[index]->settings.sensor)
          well->monitor.set_model_progress(progress);
      }
      if (progress < next_logged_progress || progress >= 1) return;
      spdlog::info("Building the sensor's model: {:.0f}%.", 100 * progress);
      next_logged_progress = progress + kLoggedProgressStep;
    };
    watchdog_.expect("model build", started + get_frame_timeout(pipeline));
    if (!pipeline.build_model(report_progress, stop)) return;
    if (next_logged_progress > 0) {
      spdlog::info("Built the sensor's model in {:.1f} s.", Seconds(Clock::now() - started).count());
    }
    // The donor comes last, since its pipeline is another thread's from then on.
    for (std::size_t other = workers_.size(); other-- > index;) {
      Worker& worker = workers_[other];
      if (worker.has_model() || (other != index && !worker.get_pipeline().share_model(pipeline))) continue;
      worker.set_model_built();
      turns_.request_turn(other);
    }
  }
  watchdog_.expect("model build", Clock::time_point::max());
}

void Scheduler::request_idle_turns(const std::stop_token& stop) {
  while (sleep_until(Clock::now() + kIdleTurnPeriod, stop)) {
    for (std::size_t index = 0; index < workers_.size(); ++index) turns_.request_turn(index);
  }
}

void Scheduler::run_turns(std::size_t thread_index, const std::stop_token& stop) {
  const std::string name = thread_count_ == 1 ? "worker" : std::format("worker {}", thread_index + 1);
  const Clock::duration timeout = get_frame_timeout(workers_.front().get_pipeline());
  while (!stop.stop_requested() && thread_index < thread_count_) {
    watchdog_.expect(name, Clock::now() + timeout);
    const auto index = turns_.begin_turn(Clock::now() + kIdleTurnPeriod, stop);
    if (!index) continue;
    const double thread_share = static_cast<double>(thread_count_) / static_cast<double>(workers_.size());
    const bool has_more_work = workers_[*index].run_turn(thread_share, stop);
    report_device_failure(*index);
    turns_.end_turn(*index, has_more_work);
  }
  if (stop.stop_requested()) return;
  // Returning would end all stages.
  watchdog_.expect(name, Clock::time_point::max());
  while (sleep_until(Clock::now() + std::chrono::hours(1), stop)) continue;
}

void Scheduler::report_device_failure(std::size_t well_index) {
  std::string failure = workers_[well_index].get_pipeline().get_device_failure();
  if (failure.empty()) return;
  wells_[well_index]->monitor.set_device_failure(std::move(failure));
  thread_count_ = std::min(thread_count_.load(), count_cpu_threads(workers_.size()));
}

}  // namespace eit
