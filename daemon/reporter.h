#pragma once

#include <mutex>
#include <stop_token>
#include <vector>

#include "daemon/alarms/command.h"
#include "daemon/alarms/rules.h"
#include "daemon/watchdog.h"
#include "daemon/well_session.h"

namespace eit {

/// Puts the status together, raises alarms from it, and reports to subscribers and to systemd. It never touches the
/// disk.
class Reporter {
 public:
  /// All must outlive this.
  Reporter(WellSessions& wells, Publisher& publisher, Watchdog& watchdog, AlarmCommand& command);

  /// Reports once a second, until a signal comes or `stop` is requested.
  void run(const std::stop_token& stop);

  /// The plate's, or the unnamed well's. Any thread may call.
  [[nodiscard]] wire::Status get_status() const;

  /// Any thread may call.
  [[nodiscard]] wire::Status get_well_status(const WellSession& well) const;

  /// Returns what it published.
  wire::Status publish_status();

 private:
  /// How long the free space will last for all the wells together; -1 if none is writing.
  [[nodiscard]] double compute_disk_lasts_s() const;
  [[nodiscard]] wire::Status make_well_status(const WellSession& well, double disk_lasts_s) const;
  [[nodiscard]] std::vector<wire::Status> collect_well_statuses() const;
  void raise_alarms();
  void feed_watchdog(const wire::Status& status);
  void log_stalls(const wire::Status& status);

  WellSessions& wells_;
  Publisher& publisher_;
  Watchdog& watchdog_;
  AlarmCommand& command_;
  bool was_stuck_ = false;
  std::vector<bool> was_stalled_;  ///< By well.

  mutable std::mutex mutex_;
  std::vector<AlarmRules> rules_;  ///< By well.
};

}  // namespace eit
