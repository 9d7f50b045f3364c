#pragma once

#include <mutex>
#include <span>
#include <string>

#include "daemon/experiment/experiment.h"
#include "daemon/views/stored_well.h"
#include "daemon/well_session.h"

namespace eit {

/// Answers `mark`, `correct-mark` and `withdraw-mark`. Any thread may call. Each call returns what to tell the user, or
/// throws InputError. An edit applies to every well that has the mark.
class MarkRequests {
 public:
  /// Both must outlive this.
  MarkRequests(Experiment& experiment, WellSessions& wells) : experiment_(experiment), wells_(wells) {}

  std::string add_mark(const Section& request);
  std::string edit_mark(const Section& request, bool is_withdrawal);
  /// `wells` are all those of an earlier experiment.
  std::string edit_earlier_mark(const Section& request, bool is_withdrawal,
                                std::span<const std::shared_ptr<StoredWell>> wells);

 private:
  Experiment& experiment_;
  WellSessions& wells_;
  std::mutex mutex_;  ///< Held from reading the marks until the change is made.
};

}  // namespace eit
