#pragma once

#include "config/settings.h"
#include "daemon/experiment/shared_state.h"
#include "daemon/experiment/store.h"

namespace eit {

/// Reads the stored state into `shared`, and advances its clock and its frame number over the outage. Throws InputError
/// if it cannot be read, or if its running experiment cannot go on with these wells.
void load_state(const Settings& settings, const Store& store, SharedState& shared);

/// Applies to a well's state whatever the user has edited in the settings' regions and plate map since they were last
/// seen. Throws InputError.
void apply_settings_edits(const Settings& settings, const PlateState& plate, WellState& state);

}  // namespace eit
