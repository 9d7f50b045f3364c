#pragma once

#include "drivers/instrument.h"
#include "drivers/transports/link.h"

namespace eit::spectra {

/// An OpenEIT Spectra at the end of `link`, for 8, 16 or 32 electrodes. It steps through `source.frequencies_hz`, one
/// frame at each. It measures for as long as it has power, so `stop` and the end of a burst only end the passing on of
/// its frames.
std::unique_ptr<Instrument> make_instrument(std::unique_ptr<Link> link, const Source& source, int electrodes,
                                            std::stop_token stop = {});

}  // namespace eit::spectra
