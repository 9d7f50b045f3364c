#include "daemon/alarms/command.h"

#include <spdlog/spdlog.h>

#include <system_error>

#include "daemon/child.h"

namespace eit {

void AlarmCommand::add(const AlarmRules::Change& change, const wire::Experiment& experiment) {
  if (command_.empty()) return;
  // Texts reach the shell as variables, which it does not parse.
  const auto dropped = waiting_.push({"EITD_ALARM=" + change.alarm.name,
                                      std::string("EITD_STATE=") + (change.raised ? "raised" : "cleared"),
                                      "EITD_TEXT=" + change.alarm.text, "EITD_WELL=" + change.alarm.well,
                                      "EITD_EXPERIMENT=" + experiment.name, "EITD_FOLDER=" + experiment.folder});
  if (dropped) spdlog::warn("alarms.command is too slow, and has missed an alarm.");
}

void AlarmCommand::run(const std::stop_token& stop) {
  constexpr std::chrono::seconds kLongest{60};
  while (!stop.stop_requested()) {
    const auto taken = waiting_.take(decltype(waiting_)::kInOrder, stop, std::chrono::hours(1));
    if (!taken) continue;
    try {
      const std::optional<int> status = Child({"/bin/sh", "-c", command_}, taken->item).wait(kLongest, stop);
      if (!status) spdlog::warn("alarms.command was killed before it ended. It may take {} s.", kLongest.count());
      if (status.value_or(0) != 0) spdlog::warn("alarms.command failed, with status {}.", *status);
    } catch (const std::system_error& error) {
      spdlog::warn("Cannot run alarms.command: {}.", error.what());
    }
  }
}

}  // namespace eit
