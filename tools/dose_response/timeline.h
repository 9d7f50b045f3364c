#pragma once

// When a plate was dosed, and when it was not measured.

#include <string>
#include <vector>

#include "tools/dose_response/outputs.h"

namespace eit {

/// One or more sentences, which quote each mark that was used.
std::string describe_dosing(const PlateReport& report);

/// One line for each outage, in order of time, with the wells that it affected.
std::vector<std::string> list_outages(const PlateReport& report);

}  // namespace eit
