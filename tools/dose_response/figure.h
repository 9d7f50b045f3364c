#pragma once

#include <string>

#include "recon/analysis/dose_response.h"

namespace eit {

/// SVG with two panels for each treatment: growth by dose, and response against dose. `description` is not drawn.
std::string draw_dose_response_figure(const PlateResponse& plate, const std::string& description);

/// PNG at three times the size, by librsvg's program rsvg-convert. Throws InputError if that is missing or fails.
std::string rasterize_svg(const std::string& svg);

}  // namespace eit
