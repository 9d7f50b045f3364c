#include "daemon/background_stages.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <functional>

#include "daemon/reimaging/reimager.h"
#include "protocol/util/sleep.h"

namespace eit {
namespace {

/// Calls `action` for each well once a second; after a failure, which it logs, once a minute.
void repeat_for_each_well(WellSessions& wells, std::string_view task_name,
                          const std::function<void(WellSession&)>& action, const std::stop_token& stop) {
  std::chrono::seconds interval{};
  while (sleep_until(Clock::now() + interval, stop)) {
    interval = std::chrono::seconds(1);
    for (WellSession& well : wells) {
      try {
        if (!stop.stop_requested()) action(well);
      } catch (const std::exception& error) {
        spdlog::warn("Cannot {}: {}", task_name, error.what());
        interval = std::chrono::minutes(1);
      }
    }
  }
}

}  // namespace

void run_history_upkeep(WellSessions& wells, const std::stop_token& stop) {
  const auto update_history = [&](WellSession& well) {
    const auto flush_recordings = [&] { well.recorder.flush(); };
    well.history.repair(flush_recordings, stop);
    well.history.update_from_recordings(flush_recordings, stop);
  };
  repeat_for_each_well(wells, "check or rebuild the history", update_history, stop);
}

void run_verdict_updates(WellSessions& wells, const Reporter& reporter, const std::stop_token& stop) {
  // Many wells or regions lengthen the interval, so that this takes about 2% of a core.
  constexpr int kIdleRatio = 50;
  Clock::duration interval{};
  while (sleep_until(Clock::now() + interval, stop)) {
    const Clock::time_point started = Clock::now();
    const wire::Status plate = reporter.get_status();
    for (WellSession& well : wells) {
      well.verdict.update(plate.wells.empty() ? plate : plate.wells[well.index], well.history, well.get_image_setup());
    }
    interval = std::clamp<Clock::duration>(kIdleRatio * (Clock::now() - started), std::chrono::seconds(1),
                                           std::chrono::seconds(10));
  }
}

void run_reimaging(WellSessions& wells, const std::stop_token& stop) {
  constexpr int kNiceness = 15;
  setpriority(PRIO_PROCESS, 0, std::max(getpriority(PRIO_PROCESS, 0), kNiceness));
  const auto serve_request = [&](const WellSession& well) {
    wire::Status status;
    well.experiment.describe(status);
    if (status.experiment.folder.empty()) return;
    const auto [regions, objects] = well.experiment.get_regions();
    serve_reimaging_request(well.settings, status.experiment.folder, regions, objects, stop);
  };
  repeat_for_each_well(wells, "image the time since the undone baseline again", serve_request, stop);
}

}  // namespace eit
