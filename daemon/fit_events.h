#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/reliability_debouncer.h"
#include "protocol/types/image_set.h"

namespace eit {

/// Derives the events `unreliable`, `reliable` and `gain-step` from successive image sets. It reads no clock.
class FitEvents {
 public:
  struct Event {
    std::string kind;
    std::string text;
    bool is_warning;
  };

  explicit FitEvents(bool time_lapse) : debouncer_(time_lapse) {}

  std::vector<Event> update(const ImageSet& images, std::uint64_t frame, Clock::time_point arrived);

  /// Debounced.
  [[nodiscard]] bool is_reliable() const { return debouncer_.is_reliable(); }

 private:
  ReliabilityDebouncer debouncer_;
  std::optional<Clock::time_point> last_gain_step_;
};

}  // namespace eit
