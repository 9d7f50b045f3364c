#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "daemon/alarms/rules.h"
#include "daemon/ring.h"

namespace eit {

/// Runs the user's command for each alarm that is raised or cleared, one at a time.
class AlarmCommand {
 public:
  /// With an empty command it does nothing.
  explicit AlarmCommand(std::string command) : command_(std::move(command)) {}

  /// Never waits. Any thread may call.
  void add(const AlarmRules::Change& change, const wire::Experiment& experiment);

  /// Until `stop`, which kills a command that is running.
  void run(const std::stop_token& stop);

 private:
  static constexpr std::size_t kMostWaiting = 64;

  std::string command_;
  Ring<std::vector<std::string>> waiting_{kMostWaiting};  ///< The variables of each.
};

}  // namespace eit
