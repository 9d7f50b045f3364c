#pragma once

// Each writer returns what it wrote, in words, and throws InputError.

#include <filesystem>
#include <string>

#include "tools/eitlab/provenance.h"
#include "tools/export/excerpt.h"

namespace eit {

/// A PNG that states `provenance`, with the image's own baseline.
std::string draw_stored_image(const StoredImage& image, float scale, Provenance provenance);

/// A float32 ImageJ hyperstack, with a channel for each frequency.
std::string write_tiff(Excerpt& excerpt, const std::filesystem::path& file);

/// One picture for each image set, into a folder that is new or empty.
std::string write_png_frames(Excerpt& excerpt, const std::filesystem::path& folder, std::optional<float> chosen_scale);

}  // namespace eit
