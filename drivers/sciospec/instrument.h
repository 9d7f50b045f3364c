#pragma once

#include "drivers/instrument.h"
#include "drivers/transports/link.h"

namespace eit::sciospec {

/// A Sciospec unit at the end of `link`. A burst yields exactly as many frame sets as were asked for, counting the
/// damaged and the missed, unless the link is lost or the unit reboots.
std::unique_ptr<Instrument> make_instrument(std::unique_ptr<Link> link, const Source& source, int electrodes,
                                            std::stop_token stop = {});

}  // namespace eit::sciospec
