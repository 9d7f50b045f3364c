#pragma once

#include "config/settings.h"

namespace eit {

/// The time between stored image sets; 0 stores all of them.
inline double get_image_interval_s(const Settings& settings) {
  return settings.recording.image_interval_s.value_or(settings.source && settings.source->time_lapse ? 0 : 2);
}

}  // namespace eit
