#pragma once

#include <algorithm>
#include <format>
#include <ranges>
#include <string>

#include "protocol/util/text.h"
#include "protocol/wire/wire.h"

namespace eit::wire {

/// Such as "3 (lifted), 9 (noisy)"; empty if all are good.
inline std::string list_bad_electrodes(const Status& status) {
  const std::size_t count = std::min(status.bad_electrodes.size(), status.electrode_faults.size());
  return comma_list(std::views::iota(std::size_t{0}, count), [&](std::size_t k) {
    return std::format("{} ({})", status.bad_electrodes[k], status.electrode_faults[k]);
  });
}

}  // namespace eit::wire
