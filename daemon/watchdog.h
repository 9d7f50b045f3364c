#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "daemon/time.h"

namespace eit {

/// Knows whether each stage makes progress. Any thread may call.
class Watchdog {
 public:
  /// The stage is stuck unless it calls again by `deadline`.
  void expect(const std::string& stage, Clock::time_point deadline) {
    const std::scoped_lock lock(mutex_);
    deadlines_[stage] = deadline;
  }

  [[nodiscard]] std::optional<std::string> stuck(Clock::time_point now) const {
    const std::scoped_lock lock(mutex_);
    for (const auto& [stage, deadline] : deadlines_) {
      if (now > deadline) return stage;
    }
    return std::nullopt;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Clock::time_point> deadlines_;
};

}  // namespace eit
