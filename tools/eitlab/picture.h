#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/types/image_set.h"
#include "protocol/util/version.h"
#include "tools/eitlab/provenance.h"
#include "tools/eitlab/staged_file.h"

namespace eit {

/// The pixel that gets the strongest colour: at least 2%, so that noise does not look like an object, and at most 100%.
float colour_scale(float peak);

/// Draws an image set as a PNG: the frequencies side by side, each with its label, above their one colour scale. Blue
/// resists and red conducts. An elapsed time shows as hours:minutes:seconds.
std::string draw_png(const std::vector<float>& pixels, const std::vector<double>& frequencies_hz, Grid grid,
                     float scale, std::optional<double> elapsed_s = {});

/// A PNG with a text chunk of the keyword "Description". `description` is UTF-8.
std::string add_png_description(std::string png, const std::string& description);

/// On the scale of its own peak.
inline void write_png(const StagedFile& file, const ImageSet& images, const std::vector<double>& frequencies_hz,
                      Grid grid, const Provenance& provenance = {std::string(describe_software())}) {
  file.write(add_png_description(draw_png(images.pixels, frequencies_hz, grid, colour_scale(peak(images.pixels))),
                                 provenance.format_text()));
}

}  // namespace eit
