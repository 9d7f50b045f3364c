#pragma once

#include <string>

#include "protocol/wire/wire.h"
#include "tools/eitctl/wells.h"

namespace eit {

/// The whole status, for a person, on several lines.
std::string status_table(const wire::Status& status);

/// The status of the one well in `wells`; otherwise the whole status, and for a plate a row for each chosen well.
std::string format_status(const wire::Status& status, const WellNames& wells);

/// The state, with the reason if no images come and the main gauges if they do. No line break.
std::string status_line(const wire::Status& status);

}  // namespace eit
