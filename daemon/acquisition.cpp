#include "daemon/acquisition.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"
#include "protocol/util/sleep.h"

namespace eit {
namespace {

using namespace std::chrono_literals;

constexpr auto kRetryPause = 500ms;
/// Bounds how long a change of plan, or a request to stop, goes unnoticed.
constexpr auto kReceiveTimeout = 200ms;
/// Longer than any call of a driver.
constexpr auto kDriverTimeout = 45s;
/// Texts that hold a count or a time would otherwise fill the set of those reported.
constexpr std::size_t kMaxReportedCount = 32;

}  // namespace

std::vector<InstrumentWells> group_by_instrument(const std::vector<Settings>& wells) {
  std::vector<InstrumentWells> instruments;
  for (std::size_t index = 0; index < wells.size(); ++index) {
    const Source& source = *wells[index].source;
    const auto shared = std::ranges::find(instruments, source.port, [](auto& each) { return each.source.port; });
    if (shared == instruments.end() || !find_driver(source.driver).has_channel_groups) {
      instruments.push_back({source, {index}});
    } else {
      shared->source.channel_offsets.append_range(source.channel_offsets);
      shared->well_indices.push_back(index);
    }
  }
  return instruments;
}

Acquisition::Acquisition(const InstrumentWells& instrument, WellSessions& sessions, Watchdog& watchdog,
                         const std::stop_token& stop)
    : source_(instrument.source),
      outlets_{.is_whole_plate = instrument.well_indices.size() == sessions.size()},
      watchdog_(watchdog),
      stop_(stop),
      instrument_(make_instrument(source_, sessions.front().settings.sensor.electrodes, stop)),
      instrument_log_(source_, outlets_,
                      [this](const InstrumentState& state) {
                        for (const WellInput& well : wells_) well.session->experiment.set_instrument_state(state);
                      }),
      is_refusal_fatal_(outlets_.is_whole_plate) {
  for (const std::size_t index : instrument.well_indices) {
    wells_.push_back({&sessions[index]});
    outlets_.outlets.push_back(&sessions[index].outlet);
  }
}

std::optional<wire::Raw> Acquisition::describe() {
  try {
    header_ = instrument_->describe();
    header_.burst = {};  // Another daemon's statistics describe only its first frame set.
    return header_;
  } catch (const LinkError& error) {
    report_problem(error.what());
    return std::nullopt;
  }
}

void Acquisition::run(Sinks sinks) {
  sinks_ = std::move(sinks);
  do {
    feed_watchdog();
    try {
      run_connection();
    } catch (const LinkError& error) {
      report_problem(error.what());
    } catch (const InputError& error) {
      // Settings that have worked are not at fault, and a running experiment must not end over a garbled reply.
      if (is_refusal_fatal_) throw;
      report_problem(error.what());
    }
    instrument_->disconnect();
  } while (sleep_until(Clock::now() + kRetryPause, stop_));
}

void Acquisition::feed_watchdog() {
  const std::string& first_well = wells_.front().session->settings.well;
  watchdog_.expect(first_well.empty() ? "acquisition" : "acquisition of well " + first_well,
                   Clock::now() + kDriverTimeout);
}

Acquisition::Plan Acquisition::combine_plans() const {
  Plan combined = wells_.front().session->experiment.get_plan();
  for (const WellInput& well : wells_ | std::views::drop(1)) {
    const Plan plan = well.session->experiment.get_plan();
    combined.epoch += plan.epoch;
    combined.gathering |= plan.gathering;
  }
  return combined;
}

void Acquisition::run_connection() {
  connection_ = instrument_->connect();
  if (std::exchange(running_, false)) next_burst_ = Clock::now();  // Makes up for a burst that was cut short.
  set_current_on(false);
  plan_.reset();
  while (!stop_.stop_requested()) {
    feed_watchdog();
    follow_plan(combine_plans());
    auto timeout = kReceiveTimeout;
    if (plan_->measuring && source_.time_lapse && !running_) {
      timeout = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(next_burst_ - Clock::now()), 0ms, timeout);
    }
    process_arrivals(instrument_->receive(timeout));
  }
}

void Acquisition::follow_plan(const Plan& plan) {
  const auto before = std::exchange(plan_, plan);
  const bool changed = !before || plan.epoch != before->epoch || plan.measuring != before->measuring;
  const auto earlier = std::exchange(outage_plan_, plan);
  for (WellInput& well : wells_) {
    if (!before) well.session->experiment.cancel_interrupted_baseline();
    if (!plan.measuring || !earlier || plan.epoch != earlier->epoch) well.outage_detector.reset();
    if (changed) well.session->experiment.admit_instrument(connection_.serial_number);
  }
  if (!before) instrument_log_.set_connection(connection_);
  // No burst straddles two experiments, or a baseline's beginning.
  if (changed && (!plan.measuring || burst_frames_ > 0)) stop_measuring();
  if (changed && before) {
    next_burst_ = Clock::now();
    baseline_burst_count_ = 0;
  }

  if (plan.measuring && !source_.time_lapse && !running_) start_measuring(0);
  for (const WellInput& well : wells_) {
    if (!plan.measuring) {
      well.session->monitor.suspend_stall_detection();
    } else if (changed || (source_.time_lapse && plan.gathering != before->gathering)) {
      const double period_s = source_.time_lapse ? source_.time_lapse->interval_s : 1 / connection_.frame_rate;
      well.session->monitor.expect(Seconds(period_s), Clock::now());
    }
  }
  if (!before) announce_connection();
  if (running_ && burst_frames_ > 0) end_burst_if_over();
  if (running_) return;
  const bool sample = std::exchange(samples_, plan.samples) != plan.samples && (plan.measuring || plan.finished);
  if ((plan.measuring && source_.time_lapse && is_burst_due(*source_.time_lapse)) || sample) {
    start_measuring(source_.time_lapse ? source_.time_lapse->burst_frames : 1);
  }
}

void Acquisition::announce_connection() {
  reported_.clear();
  for (const WellInput& well : wells_) well.session->monitor.connected(connection_.serial_number);
  const std::string unit = connection_.serial_number.empty() ? "the unit" : "unit " + connection_.serial_number;
  outlets_.announce(
      "connected",
      std::format("{} {} on {}, at {}{:g} frames/s{}.", plan_->measuring ? "Measuring with" : "Connected to", unit,
                  source_.port, header_.current_a > 0 ? std::format("{:g} A and ", header_.current_a) : "",
                  connection_.frame_rate,
                  source_.time_lapse ? ", a burst every " + duration_text(source_.time_lapse->interval_s) : ""));
}

void Acquisition::end_burst_if_over() {
  // A burst has no end marker, so one that has lost its last frame set just falls silent.
  const bool is_silent = last_arrival_ && Clock::now() - *last_arrival_ > Seconds(0.5 + 3 / connection_.frame_rate);
  const auto is_incomplete = [&](const WellInput& well) { return std::ssize(well.burst) < burst_frames_; };
  if (!is_silent && std::ranges::any_of(wells_, is_incomplete)) return;
  for (WellInput& well : wells_) submit_burst(well);
  stop_measuring();
}

bool Acquisition::is_burst_due(const TimeLapse& time_lapse) {
  const Clock::time_point now = Clock::now();
  // A baseline's bursts follow one another at once, but a well that cannot give one is not kept under current.
  if (!plan_->gathering) baseline_burst_count_ = 0;
  if (plan_->gathering && baseline_burst_count_ < 2 * wells_.front().session->settings.imaging.baseline_frames) {
    ++baseline_burst_count_;
    next_burst_ = now;
    return true;
  }
  if (now < next_burst_) return false;
  const auto interval = ticks(time_lapse.interval_s);
  next_burst_ = (now - next_burst_ < interval ? next_burst_ : now) + interval;
  return true;
}

void Acquisition::start_measuring(int burst_frames) {
  burst_frames_ = burst_frames;
  last_arrival_.reset();
  for (WellInput& well : wells_) well.burst.clear();
  set_current_on(true);
  instrument_log_.skip_interval();
  instrument_->start(burst_frames);
  running_ = true;
}

void Acquisition::stop_measuring() {
  if (!std::exchange(running_, false)) return;
  instrument_->stop();
  set_current_on(false);
}

void Acquisition::set_current_on(bool is_on) {
  for (const WellInput& well : wells_) well.session->monitor.set_current_on(is_on);
}

void Acquisition::process_arrivals(Arrivals arrivals) {
  for (WellInput& well : wells_) {
    if (!arrivals.idle.empty()) well.outage_detector.reset();
    Monitor& monitor = well.session->monitor;
    monitor.set_idle(arrivals.idle, Clock::now());
    monitor.count(&wire::Counters::holdups, arrivals.holdups);
    monitor.count(&wire::Counters::bad_bytes, arrivals.bad_bytes);
  }
  if (!arrivals.damage.empty()) damage_ = std::move(arrivals.damage);
  for (auto&& [volts, time, index] : std::views::zip(arrivals.frame_sets, arrivals.times, arrivals.well_indices)) {
    WellInput& well = wells_.at(index);
    last_arrival_ = Clock::now();
    well.last_measured = time;
    if (index == 0) instrument_log_.add_frame_set(!volts.empty(), time);
    if (burst_frames_ > 0) {
      well.burst.push_back(std::move(volts));
    } else {
      submit_frame_set(well, std::move(volts));
    }
  }
  if (arrivals.rebooted) {
    throw LinkError(std::format("The unit on {} has rebooted. Setting it up again.", source_.port));
  }
}

void Acquisition::submit_frame_set(WellInput& well, std::vector<std::complex<float>> volts) {
  const Clock::time_point now = Clock::now();
  count_arrival(well, !volts.empty(), now);
  const std::uint64_t epoch = well.session->data_path.add_frame_set(header_, volts, well.last_measured);
  if (volts.empty()) return;
  sinks_.add_frame_set(well.session->index,
                       {{header_.frame, header_.acquired_ns, std::move(volts)}, header_.elapsed_s, epoch, now});
}

void Acquisition::submit_burst(WellInput& well) {
  const Clock::time_point now = Clock::now();
  const bool is_whole = std::ranges::any_of(well.burst, [](const auto& volts) { return !volts.empty(); });
  count_arrival(well, is_whole, now);
  const std::uint64_t epoch = well.session->data_path.add_frame_set(header_, {}, well.last_measured);
  if (is_whole) sinks_.add_burst(well.session->index, {header_, std::exchange(well.burst, {}), epoch, now});
}

void Acquisition::count_arrival(WellInput& well, bool is_whole, Clock::time_point now) {
  const double period_s = well.session->monitor.longest_period().count();
  well.session->monitor.acquired(is_whole, now, damage_);
  if (!is_whole) return;
  is_refusal_fatal_ = false;
  if (const auto gap_s = well.outage_detector.add_arrival(seconds_since_boot(), period_s)) {
    // Dated at the first missed frame set, where a plotted line must break.
    well.session->outlet.warn("outage", std::format("No whole frame set arrived for {}.", duration_text(*gap_s)),
                              *gap_s - period_s);
  }
}

void Acquisition::report_problem(const std::string& text) {
  if (stop_.stop_requested()) return;
  for (const WellInput& well : wells_) well.session->monitor.disconnected(text);
  if (reported_.size() < kMaxReportedCount && reported_.insert(text).second) outlets_.warn("disconnected", text);
}

}  // namespace eit
