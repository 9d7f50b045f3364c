#pragma once

// The choice of wells with --well.

#include <string>
#include <vector>

#include "config/settings.h"
#include "protocol/wire/wire.h"

namespace eit {

/// Chosen wells, by name. Empty for all wells, and for a daemon with one unnamed well.
using WellNames = std::vector<std::string>;

/// Each name once, spelled as in `settings` if they list it in either letter case.
WellNames normalize_well_names(const Settings& settings, const WellNames& names);

/// The status of each chosen well; `status` itself for an unnamed well. Throws InputError if one is not there.
std::vector<wire::Status> select_statuses(const wire::Status& status, const WellNames& names);

/// The topics that carry the chosen wells' messages of `topic`.
std::vector<std::string> list_well_topics(const WellNames& names, std::string_view topic);

/// The well's own sensor, if the settings list it.
const Sensor& get_well_sensor(const Settings& settings, const std::string& well);

/// "A1: ", or nothing for an unnamed well.
inline std::string format_well_prefix(const std::string& well) { return well.empty() ? "" : well + ": "; }

}  // namespace eit
