#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/wire/wire.h"

namespace eit::web {

/// The latest messages of one well.
struct WellMessages {
  wire::Status status;
  std::optional<wire::Trend> trend;
  std::optional<wire::Spheroids> spheroids;
};

/// In Prometheus' text format, as docs/requests.md lists them. A named well's samples have the label `well`.
std::string format_metrics(const std::vector<WellMessages>& wells);

}  // namespace eit::web
