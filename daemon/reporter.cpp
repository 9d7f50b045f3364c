#include "daemon/reporter.h"

#include <spdlog/spdlog.h>

#include <format>
#include <map>
#include <tuple>

#include "daemon/plate_status.h"
#include "daemon/systemd.h"
#include "protocol/util/stop_signal.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

/// Long, since a restart cannot mend a slow disk, and loses what waits for it.
constexpr std::chrono::minutes kRecorderTimeout{5};

/// Of the status line for systemd, which ignores a message of over 4096 bytes.
constexpr std::size_t kMaxSystemdReasonLength = 500;

}  // namespace

Reporter::Reporter(WellSessions& wells, Publisher& publisher, Watchdog& watchdog, AlarmCommand& command)
    : wells_(wells), publisher_(publisher), watchdog_(watchdog), command_(command), was_stalled_(wells.size()) {
  for (const WellSession& well : wells) rules_.emplace_back(well.settings.alarms, Clock::now());
}

void Reporter::run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, raise_stop_signal);
  do {
    raise_alarms();
    const wire::Status status = publish_status();
    feed_watchdog(status);
    log_stalls(status);
  } while (stop_signal().wait(POLLIN, std::chrono::seconds(1)) == 0);
  notify_systemd("STOPPING=1");
}

wire::Status Reporter::publish_status() {
  wire::Status status = get_status();
  for (const wire::Status& well : status.wells) publisher_.publish_on_well_topic(well);
  publisher_.publish_on_common_topic(status);
  return status;
}

double Reporter::compute_disk_lasts_s() const {
  double fraction_per_s = 0;
  for (const WellSession& well : wells_) {
    if (const double lasts_s = well.recorder.disk().lasts_s; lasts_s >= 0) fraction_per_s += 1 / lasts_s;
  }
  return fraction_per_s > 0 ? 1 / fraction_per_s : -1;
}

wire::Status Reporter::make_well_status(const WellSession& well, double disk_lasts_s) const {
  wire::Status status = well.monitor.status(Clock::now(), well.experiment.get_phase());
  status.recording = well.recorder.disk();
  status.recording.lasts_s = disk_lasts_s;
  well.experiment.describe(status);
  well.verdict.describe(status);
  const std::scoped_lock lock(mutex_);
  status.alarms = rules_[well.index].raised();
  for (wire::Alarm& alarm : status.alarms) alarm.well = status.well;
  return status;
}

wire::Status Reporter::get_well_status(const WellSession& well) const {
  return make_well_status(well, compute_disk_lasts_s());
}

std::vector<wire::Status> Reporter::collect_well_statuses() const {
  const double disk_lasts_s = compute_disk_lasts_s();
  std::vector<wire::Status> statuses;
  statuses.reserve(wells_.size());
  for (const WellSession& well : wells_) statuses.push_back(make_well_status(well, disk_lasts_s));
  return statuses;
}

wire::Status Reporter::get_status() const {
  std::vector<wire::Status> statuses = collect_well_statuses();
  return statuses.front().well.empty() ? std::move(statuses.front()) : summarize_plate(std::move(statuses));
}

void Reporter::raise_alarms() {
  const std::vector<wire::Status> statuses = collect_well_statuses();
  // A lost instrument or a full disk concerns many wells, and runs the user's command once.
  std::map<std::tuple<bool, std::string, std::string>, std::vector<WellSession*>> wells_by_change;
  for (WellSession& well : wells_) {
    const std::shared_ptr<const Result> latest = well.outlet.get_latest();
    const AlarmRules::Readings readings{statuses[well.index],
                                        well.monitor.longest_period(),
                                        latest ? &latest->trend : nullptr,
                                        well.experiment.get_regions().chosen.empty(),
                                        latest && latest->spheroids ? &*latest->spheroids : nullptr,
                                        well.experiment.get_directory_problem(),
                                        well.settings.imaging,
                                        well.monitor.get_device_failure()};
    const std::scoped_lock lock(mutex_);
    for (const AlarmRules::Change& change : rules_[well.index].update(readings, Clock::now())) {
      wells_by_change[{change.raised, change.alarm.name, change.alarm.text}].push_back(&well);
    }
  }
  if (wells_by_change.empty()) return;
  const wire::Experiment experiment = get_status().experiment;
  for (const auto& [change, wells] : wells_by_change) {
    const auto& [is_raised, name, text] = change;
    OutletGroup group;
    for (WellSession* well : wells) group.outlets.push_back(&well->outlet);
    const std::string names = comma_list(wells, [](const WellSession* well) { return well->settings.well; });
    command_.add({{name, group.add_well_names(text), names}, is_raised}, experiment);
    if (is_raised) {
      group.warn("alarm", text);
    } else {
      group.announce("alarm-cleared", text);
    }
  }
}

void Reporter::log_stalls(const wire::Status& status) {
  for (std::size_t index = 0; index < wells_.size(); ++index) {
    const wire::Status& well = status.wells.empty() ? status : status.wells[index];
    const bool is_stalled = well.state == wire::DaemonState::kStalled;
    if (is_stalled && !was_stalled_[index]) spdlog::warn(prefix_with_wells({well.well}, well.reason));
    was_stalled_[index] = is_stalled;
  }
}

void Reporter::feed_watchdog(const wire::Status& status) {
  Clock::time_point last_progress = Clock::now();
  for (const WellSession& well : wells_) last_progress = std::min(last_progress, well.recorder.last_progress());
  watchdog_.expect("recorder", last_progress + kRecorderTimeout);
  const auto stuck = watchdog_.stuck(Clock::now());
  if (stuck && !was_stuck_) spdlog::error("The {} makes no progress.", *stuck);
  was_stuck_ = stuck.has_value();
  notify_systemd(std::format("STATUS={}{}{:.{}}{}", name_of(status.state), status.reason.empty() ? "" : ": ",
                             one_line(status.reason), kMaxSystemdReasonLength, stuck ? "" : "\nWATCHDOG=1"));
}

}  // namespace eit
