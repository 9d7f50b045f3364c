#pragma once

#include "daemon/experiment/experiment.h"
#include "daemon/reporter.h"
#include "protocol/wire/request.h"

namespace eit {

/// Answers the requests of docs/requests.md. All must outlive it.
Answer make_answer(const Settings& settings, Experiment& experiment, WellSessions& wells, const Reporter& reporter);

}  // namespace eit
