#pragma once

#include <string>

#include "drivers/transports/serial_ports.h"

namespace eit {

/// Lists this machine's serial ports, the likely instruments first, each with the `source` settings to try. Opens none.
void print_ports();

/// What `print_ports` says of one. `by_id` is its stable name, or empty.
std::string describe_port(const SerialPort& port, const std::filesystem::path& by_id);

}  // namespace eit
