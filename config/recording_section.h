#pragma once

#include <optional>

#include "config/section.h"

namespace eit {

struct Recording {
  bool enabled = true;
  double rotate_s = 86400;  ///< A file ends at this age,
  double rotate_mb = 1000;  ///< or at this size.
  bool images = true;
  std::optional<double> image_interval_s;  ///< Unset means all of them in time-lapse, and otherwise 2 s.
};

Recording read_recording(const Section& section);

}  // namespace eit
