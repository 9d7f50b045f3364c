#pragma once

#include "protocol/util/descriptor.h"

namespace eit {

/// From the first call on, SIGINT, SIGTERM, SIGQUIT and SIGHUP no longer end the process, whichever thread they reach:
/// they make the returned descriptor readable, for good. Under nohup SIGHUP stays ignored. SIGPIPE is ignored.
const Descriptor& stop_signal();

/// Makes that descriptor readable, as a signal would. Any thread may call.
void raise_stop_signal();

}  // namespace eit
