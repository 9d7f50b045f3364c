#pragma once

#include "config/settings.h"
#include "tools/eitctl/wells.h"

namespace eit {

/// Shows the stream until a signal comes: the images on a terminal, and elsewhere a plain line a second for
/// each well.
/// `scale` is the relative change that gets the strongest colour.
void watch(const Settings& settings, const WellNames& wells, double scale);

}  // namespace eit
