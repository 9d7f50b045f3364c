#pragma once

// The stages that keep the wells' stored results up to date. Each runs until `stop`, on a thread of its own.

#include <stop_token>

#include "daemon/reporter.h"
#include "daemon/well_session.h"

namespace eit {

/// Rebuilds a damaged history, and adds re-imaged spans and the past of new regions.
void run_history_upkeep(WellSessions& wells, const std::stop_token& stop);

void run_verdict_updates(WellSessions& wells, const Reporter& reporter, const std::stop_token& stop);

/// Serves each ReimagingRequest, at a low priority.
void run_reimaging(WellSessions& wells, const std::stop_token& stop);

}  // namespace eit
