#pragma once

#include <string>
#include <string_view>

#include "config/section.h"
#include "daemon/views/catalog.h"
#include "protocol/wire/request.h"

namespace eit {

/// Answers a view request whose `experiment` is not the latest. Throws InputError, also for a `command` that only the
/// latest experiment can answer.
Reply answer_earlier_request(ExperimentCatalog& catalog, std::string_view command, const Section& request,
                             const std::string& run_id);

}  // namespace eit
