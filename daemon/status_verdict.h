#pragma once

#include <mutex>
#include <string>

#include "daemon/time.h"
#include "daemon/views/replies.h"

namespace eit {

/// Why a well with this status gets no verdict now, as a sentence; empty if it gets one.
std::string find_withholding_reason(const wire::Status& status);

/// One well's verdict, kept so that the status never waits for the disk.
class StatusVerdict {
 public:
  /// Judges the history again if `status` shows new images, and otherwise now and then. One thread at a time may call.
  void update(const wire::Status& status, const History& history, const ImageSetup& setup);

  /// Sets `status.verdict`. Any thread may call.
  void describe(wire::Status& status) const;

 private:
  std::uint64_t imaged_count_ = 0;
  Clock::time_point updated_;

  mutable std::mutex mutex_;
  std::string context_;  ///< The experiment and the baseline that `verdict_` is for.
  wire::Verdict verdict_;
};

}  // namespace eit
