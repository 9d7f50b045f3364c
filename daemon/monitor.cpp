#include "daemon/monitor.h"

#include <algorithm>
#include <format>
#include <limits>
#include <vector>

namespace eit {
namespace {

constexpr std::size_t kRateWindow = 100;
constexpr std::size_t kLatencyWindow = 1000;

template <class Value>
void remember(std::deque<Value>& window, Value value, std::size_t size) {
  if (window.size() == size) window.pop_front();
  window.push_back(value);
}

wire::Latency percentiles(std::vector<double> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  return {values[values.size() / 2], values[values.size() * 99 / 100], values.back()};
}

}  // namespace

void Monitor::count(Counter counter, std::uint64_t by) {
  if (by == 0) return;
  const std::scoped_lock lock(mutex_);
  status_.counters.*counter += by;
}

void Monitor::connected(std::string instrument) {
  const std::scoped_lock lock(mutex_);
  ++status_.counters.connections;
  status_.instrument = std::move(instrument);
  link_problem_.reset();
  connected_ = true;
}

void Monitor::expect(Seconds period, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  reported_period_ = period;
  is_stall_detection_suspended_ = false;
  expected_since_ = last_whole_ = last_image_ = now;
  arrivals_.clear();
}

void Monitor::suspend_stall_detection() {
  const std::scoped_lock lock(mutex_);
  is_stall_detection_suspended_ = true;
}

void Monitor::set_idle(std::string reason, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  if (!idle_.empty()) last_whole_ = last_image_ = now;
  idle_ = std::move(reason);
}

void Monitor::set_current_on(bool on) {
  const std::scoped_lock lock(mutex_);
  current_on_ = on;
}

void Monitor::disconnected(std::string reason) {
  const std::scoped_lock lock(mutex_);
  link_problem_ = std::move(reason);
  arrivals_.clear();
}

void Monitor::acquired(bool whole, Clock::time_point now, const std::string& damage) {
  const std::scoped_lock lock(mutex_);
  remember(arrivals_, now, kRateWindow);
  ++status_.counters.acquired;
  if (whole) {
    last_whole_ = now;
  } else {
    ++status_.counters.damaged;
    damage_ = damage.empty() ? "They have holes or absurd values. Check the instrument's cable." : damage;
  }
}

void Monitor::ready(std::string method, std::string device, std::vector<double> frequencies_hz,
                    bool measures_spheroids) {
  const std::scoped_lock lock(mutex_);
  status_.method = std::move(method);
  status_.device = std::move(device);
  frequencies_hz_ = std::move(frequencies_hz);
  measures_spheroids_ = measures_spheroids;
  link_problem_.reset();
}

void Monitor::set_device_failure(std::string error) {
  const std::scoped_lock lock(mutex_);
  status_.device = "cpu";
  device_failure_ = std::move(error);
}

std::string Monitor::get_device_failure() const {
  const std::scoped_lock lock(mutex_);
  return device_failure_;
}

void Monitor::set_model_progress(double fraction) {
  const std::scoped_lock lock(mutex_);
  status_.model_progress = fraction;
}

void Monitor::set_fit_quality(std::optional<double> misfit, bool reliable) {
  const std::scoped_lock lock(mutex_);
  status_.misfit = misfit.value_or(std::numeric_limits<double>::quiet_NaN());
  status_.reliable = reliable;
}

void Monitor::gathering(int baseline_frames) {
  const std::scoped_lock lock(mutex_);
  baseline_frames_ = baseline_frames;
  gathered_ = 0;
  baseline_problem_.clear();
  needs_baseline_.clear();
  last_image_ = last_whole_;
}

void Monitor::needs_baseline(std::string reason) {
  const std::scoped_lock lock(mutex_);
  needs_baseline_ = std::move(reason);
}

void Monitor::added_to_baseline() {
  const std::scoped_lock lock(mutex_);
  ++status_.counters.baseline;
  ++gathered_;
  unusable_.clear();
}

void Monitor::baseline_refused(std::string reason) {
  const std::scoped_lock lock(mutex_);
  baseline_problem_ = std::move(reason);
  gathered_ = 0;
}

void Monitor::unusable(std::string reason) {
  const std::scoped_lock lock(mutex_);
  ++status_.counters.unusable;
  unusable_ = std::move(reason);
}

void Monitor::judged(const Health& health) {
  const std::scoped_lock lock(mutex_);
  wire::set_health(status_, health);
}

void Monitor::imaged(Seconds latency, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  ++status_.counters.imaged;
  unusable_.clear();
  last_image_ = now;
  remember(latencies_ms_, 1000 * latency.count(), kLatencyWindow);
}

void Monitor::stopped(std::string reason) {
  const std::scoped_lock lock(mutex_);
  stopped_ = std::move(reason);
  arrivals_.clear();
}

Seconds Monitor::frame_period() const {
  const std::scoped_lock lock(mutex_);
  return period();
}

Seconds Monitor::longest_period() const {
  const std::scoped_lock lock(mutex_);
  return std::max(reported_period_, period());
}

bool Monitor::current_on() const {
  const std::scoped_lock lock(mutex_);
  return current_on_;
}

std::vector<double> Monitor::frequencies_hz() const {
  const std::scoped_lock lock(mutex_);
  return frequencies_hz_;
}

bool Monitor::measures_spheroids() const {
  const std::scoped_lock lock(mutex_);
  return measures_spheroids_;
}

Seconds Monitor::period() const {
  if (arrivals_.empty()) return reported_period_;
  if (arrivals_.size() == 1) return std::max<Seconds>(reported_period_, arrivals_.front() - expected_since_);
  return Seconds(arrivals_.back() - arrivals_.front()) / static_cast<double>(arrivals_.size() - 1);
}

Seconds Monitor::get_stall_timeout() const { return std::max({Seconds(2), 3 * reported_period_, 3 * period()}); }

std::pair<wire::DaemonState, std::string> Monitor::compute_running_state(Clock::time_point now) const {
  if (stopped_) return {wire::DaemonState::kStopped, *stopped_};
  if (link_problem_) return {wire::DaemonState::kConnecting, *link_problem_};
  if (frequencies_hz_.empty()) return {wire::DaemonState::kStarting, "Preparing the reconstruction."};
  if (!connected_) return {wire::DaemonState::kConnecting, "Setting up the instrument."};
  if (!needs_baseline_.empty()) return {wire::DaemonState::kNeedsBaseline, needs_baseline_};
  if (!idle_.empty()) return {wire::DaemonState::kWaiting, idle_};

  if (!is_stall_detection_suspended_ && now - last_whole_ > get_stall_timeout()) {
    if (!arrivals_.empty() && now - arrivals_.back() <= get_stall_timeout()) {
      return {wire::DaemonState::kStalled, "Every frame set arrives damaged. " + damage_};
    }
    return {wire::DaemonState::kStalled,
            std::format("The instrument has sent no frame set for {:.0f} s. Check its power and its cable.",
                        Seconds(now - last_whole_).count())};
  }
  if (status_.model_progress < 1) {
    return {
        wire::DaemonState::kBuildingModel,
        std::format("Building the sensor's model: {:.0f}%. Frame sets are recorded meanwhile. If a baseline is due, "
                    "keep the cells out until images come.",
                    100 * status_.model_progress)};
  }
  const bool overdue = !is_stall_detection_suspended_ && now - last_image_ > get_stall_timeout();
  if (overdue && !unusable_.empty())
    return {wire::DaemonState::kStalled, "The frame sets cannot be imaged. " + unusable_};
  if (!baseline_problem_.empty()) return {wire::DaemonState::kStalled, baseline_problem_};
  if (baseline_frames_ > 0) {
    return {wire::DaemonState::kBaseline,
            std::format("Taking the baseline: {} of {} frame sets.", gathered_, baseline_frames_)};
  }
  if (status_.counters.imaged == 0) return {wire::DaemonState::kImaging, "Waiting for the first image."};
  if (overdue) {
    return {wire::DaemonState::kStalled,
            std::format("The reconstruction has given no image for {:.0f} s. The machine may be overloaded.",
                        Seconds(now - last_image_).count())};
  }
  return {wire::DaemonState::kImaging, ""};
}

std::pair<wire::DaemonState, std::string> Monitor::compute_state(Clock::time_point now, WellPhase well_phase) const {
  using enum wire::DaemonState;
  auto [state, reason] = compute_running_state(now);
  const auto [phase, is_baseline_pending] = well_phase;
  if (phase == Phase::kRunning && state == kImaging && is_baseline_pending) return {kBaseline, "Taking the baseline."};
  if (phase == Phase::kRunning || state == kStopped || state == kStarting) return {state, reason};
  std::string link_problem;
  if (state == kConnecting) {
    link_problem =
        " " + reason + (current_on_ ? " The instrument has not confirmed a stop: current may still flow." : "");
  }
  if (phase == Phase::kPaused) return {kPaused, "Measuring is paused. `eitctl resume` goes on." + link_problem};
  return {kFinished, "The experiment is finished. `eitctl start NAME` begins the next." + link_problem};
}

wire::Status Monitor::status(Clock::time_point now, WellPhase well_phase) const {
  std::unique_lock lock(mutex_);
  wire::Status status = status_;
  std::tie(status.state, status.reason) = compute_state(now, well_phase);
  status.paused = well_phase.phase == Phase::kPaused;
  if (arrivals_.size() > 1 && period() > Seconds{} && now - arrivals_.back() <= get_stall_timeout()) {
    status.frame_rate = 1 / period().count();
  }
  std::vector<double> latencies_ms(latencies_ms_.begin(), latencies_ms_.end());
  lock.unlock();

  wire::Counters& n = status.counters;
  n.pending = n.acquired - (n.damaged + n.dropped + n.skipped + n.unusable + n.baseline + n.imaged);
  status.latency_ms = percentiles(std::move(latencies_ms));
  status.uptime_s = Seconds(now - started_).count();
  return status;
}

}  // namespace eit
