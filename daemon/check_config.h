#pragma once

#include "config/settings.h"

namespace eit {

/// The daemon's start-up checks that need no instrument, socket or state directory, so that it can run beside a daemon
/// with the same settings. `settings.source` must be set. Throws InputError.
void check_config(const Settings& settings);

}  // namespace eit
