#pragma once

// The keys of requests that name wells. Names match in either letter case. Each function throws InputError.

#include <vector>

#include "config/section.h"
#include "daemon/well_session.h"

namespace eit {

/// The one that `well` names, which may be left out if there is only one.
WellSession& find_requested_well(const Section& request, WellSessions& wells);

/// Those that `wells` or `well` names, each once; all of them if neither is given.
std::vector<WellExperiment*> select_requested_wells(const Section& request, WellSessions& wells);

/// Applies the `wells` or the `csv` of a `set-plate-map` request.
void apply_plate_map_request(const Section& request, std::vector<WellTreatment>& plate_map);

}  // namespace eit
