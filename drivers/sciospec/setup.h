#pragma once

#include <string>

#include "drivers/sciospec/channel.h"
#include "protocol/types/source.h"

namespace eit::sciospec {

struct SetupResult {
  double frame_rate;        ///< As the unit reports it, or as requested if it reports none.
  std::string switch_type;  ///< Empty if the unit lacks the option.
};

/// Writes the whole set-up to an idle unit, and reads it back. Only the current's read-back is mandatory: older units
/// refuse others. Throws InputError if the unit refuses a value, holds another than was written, or holds too high a
/// current.
SetupResult set_up(Channel& channel, const Source& source, int electrodes);

/// A unit accepts a new TCP client only once a keep-alive to the old one has failed, by default after up to 60 s.
/// Sets that interval to 1 s. Returns false if the unit refuses.
bool shorten_keep_alive(Channel& channel);

/// False if an idle unit shows signs of a reboot since `set_up`: another current, or an optional field that is off.
bool holds_set_up(Channel& channel, const Source& source);

/// The last step before each start: writes the burst's length, 0 for no end, and reads back that and the current.
/// Throws as `set_up` does.
void arm(Channel& channel, const Source& source, int burst_frames);

}  // namespace eit::sciospec
