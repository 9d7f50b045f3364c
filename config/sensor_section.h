#pragma once

#include "config/section.h"
#include "protocol/types/sensor.h"

namespace eit {

inline const std::vector<std::string_view> kSensorKeys{"shape",
                                                       "diameter_mm",
                                                       "electrodes",
                                                       "electrode_width_mm",
                                                       "first_electrode_deg",
                                                       "clockwise",
                                                       "max_current_a",
                                                       "height_mm",
                                                       "layer_mm",
                                                       "electrodes_on",
                                                       "electrode_ring_mm",
                                                       "electrode_length_mm",
                                                       "channel_map",
                                                       "sensitivity_file",
                                                       "pixels_file"};

/// Reads and checks `sensor`. Its key `max_current_a` is allowed here, but read with the source.
Sensor read_sensor(const Section& section);

}  // namespace eit
