#pragma once

#include <memory>
#include <stop_token>

#include "drivers/instrument.h"

namespace eit {

/// The driver `zmq`: the `raw` stream of the daemon at `source.port`. It only listens, so `start` and `stop` decide
/// what is passed on, and never switch that daemon's current. Its faults are this instrument's LinkErrors.
std::unique_ptr<Instrument> make_stream_instrument(const Source& source, int electrodes, std::stop_token stop);

}  // namespace eit
