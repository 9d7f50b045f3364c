#pragma once

#include "config/settings.h"

namespace eit {

/// Runs the stages until a signal or a failure ends them all, and leaves the instruments stopped. The settings must
/// have a source. Throws InputError for settings that cannot serve, and std::runtime_error for any other failure.
void run_daemon(const Settings& settings);

/// For after a crash, which leaves the current on. Throws LinkError if an instrument is missing or in use.
void stop_instruments(const Settings& settings);

}  // namespace eit
