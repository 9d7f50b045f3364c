#pragma once

#include <string>
#include <vector>

#include "config/alarms_section.h"
#include "daemon/time.h"
#include "protocol/types/imaging.h"
#include "protocol/wire/wire.h"

namespace eit {

/// Decides which alarms are raised, as docs/experiments.md lists them. It reads no clock of its own.
class AlarmRules {
 public:
  /// What to judge by, once a second.
  struct Readings {
    const wire::Status& status;
    Seconds frame_period;
    const wire::Trend* trend;                    ///< The latest, if there is one.
    bool following_objects;                      ///< So that a region may be yet to appear.
    const wire::Spheroids* spheroids = nullptr;  ///< Those of `trend`'s frame set, where they are measured.
    std::string directory_problem;               ///< See Experiment::get_directory_problem.
    Imaging imaging;                             ///< Gives the sign of the cell signal.
    std::string device_failure;                  ///< See Monitor::get_device_failure.
  };

  struct Change {
    wire::Alarm alarm;
    bool raised;
  };

  /// The settings must outlive this.
  AlarmRules(const AlarmSettings& settings, Clock::time_point now) : settings_(settings), last_data_(now) {}

  std::vector<Change> update(const Readings& readings, Clock::time_point now);

  [[nodiscard]] std::vector<wire::Alarm> raised() const;

 private:
  /// A cause must last for `raise_after` to raise its alarm, and be gone for `clear_after` to clear it.
  struct Finding {
    std::string name;
    std::string cause;  ///< Empty if there is none.
    Seconds raise_after{};
    Seconds clear_after{};
  };

  struct State {
    wire::Alarm alarm;
    bool raised = false;
    Clock::time_point agreed;  ///< When the finding last matched `raised`.
  };

  std::vector<Finding> find(const Readings& readings, Clock::time_point now);

  const AlarmSettings& settings_;
  std::vector<State> states_;  ///< By finding.
  std::uint64_t whole_ = 0;
  Clock::time_point last_data_;
};

}  // namespace eit
