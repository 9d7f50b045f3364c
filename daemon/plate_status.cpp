#include "daemon/plate_status.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "daemon/outlet.h"

namespace eit {
namespace {

/// The plate has the first of these that any well has. A baseline precedes imaging, since users wait for `imaging`
/// before they seed; a fault follows it, since one well's fault does not stop the plate.
constexpr auto kStatePrecedence = [] {
  using enum wire::DaemonState;
  return std::array{kStopped, kStarting, kFinished, kPaused,     kBuildingModel, kBaseline,
                    kImaging, kWaiting,  kStalled,  kConnecting, kNeedsBaseline};
}();

/// Each distinct reason once, with the wells that have it.
std::string combine_reasons(const std::vector<wire::Status>& wells) {
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const wire::Status& well : wells) names_by_reason[well.reason].push_back(well.well);
  if (names_by_reason.size() == 1) return wells.front().reason;
  names_by_reason.erase("");
  std::string text;
  for (const auto& [reason, names] : names_by_reason)
    text += (text.empty() ? "" : " ") + prefix_with_wells(names, reason);
  return text;
}

void add_well_status(wire::Status& plate, const wire::Status& well) {
  using wire::Counters;
  for (const auto counter :
       {&Counters::acquired, &Counters::damaged, &Counters::dropped, &Counters::skipped, &Counters::unusable,
        &Counters::baseline, &Counters::imaged, &Counters::pending, &Counters::restarts}) {
    plate.counters.*counter += well.counters.*counter;
  }
  // The wells of one instrument all count these.
  for (const auto counter : {&Counters::connections, &Counters::holdups, &Counters::bad_bytes}) {
    plate.counters.*counter = std::max(plate.counters.*counter, well.counters.*counter);
  }
  for (const auto latency : {&wire::Latency::p50, &wire::Latency::p99, &wire::Latency::max}) {
    plate.latency_ms.*latency = std::max(plate.latency_ms.*latency, well.latency_ms.*latency);
  }
  for (const auto count : {&wire::Disk::recorded, &wire::Disk::unrecorded, &wire::Disk::queued}) {
    plate.recording.*count += well.recording.*count;
  }
  if (plate.recording.problem.empty()) plate.recording.problem = well.recording.problem;
  plate.frame_rate = std::max(plate.frame_rate, well.frame_rate);
  plate.reliable = plate.reliable && well.reliable;
  plate.model_progress = std::min(plate.model_progress, well.model_progress);
  for (wire::Alarm alarm : well.alarms) {
    alarm.text = prefix_with_wells({well.well}, alarm.text);
    plate.alarms.push_back(std::move(alarm));
  }
}

}  // namespace

wire::Status summarize_plate(std::vector<wire::Status> wells) {
  const wire::Status& first = wells.front();
  const auto has_state = [&](auto state) { return std::ranges::contains(wells, state, &wire::Status::state); };
  wire::Status plate{.state = *std::ranges::find_if(kStatePrecedence, has_state),
                     .reason = combine_reasons(wells),
                     .method = first.method,
                     .device = first.device,
                     .instrument = first.instrument,
                     .uptime_s = first.uptime_s,
                     .experiment = first.experiment,
                     .elapsed_s = first.elapsed_s,
                     .paused = first.paused,
                     .recording = {.free_bytes = first.recording.free_bytes, .lasts_s = first.recording.lasts_s}};
  plate.experiment.folder = std::filesystem::path(first.experiment.folder).parent_path();
  for (const wire::Status& well : wells) add_well_status(plate, well);
  plate.wells = std::move(wells);
  return plate;
}

}  // namespace eit
