#pragma once

#include <string>

#include "tools/emulator/glitches.h"
#include "tools/emulator/unit.h"

namespace eit::emulator {

/// Joins a unit to a port, as listen_at takes it, and to the clock, and lets the glitches happen. Returns on SIGINT or
/// SIGTERM. Throws InputError if it cannot listen there, or if a glitch needs another kind of port.
void serve(Unit& unit, const std::string& listen, Schedule schedule, bool unpaced);

}  // namespace eit::emulator
