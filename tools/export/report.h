#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tools/export/well_excerpts.h"

namespace eit {

/// One HTML file that needs no other, and runs no script. Returns what it holds, in words. Throws InputError.
std::string write_report(Excerpt& excerpt, const std::filesystem::path& file, std::optional<float> scale);

/// The same for several wells: the HTML `dose_response`, and then a shorter report on each well.
std::string write_plate_report(WellExcerpts& excerpts, const std::filesystem::path& file, std::optional<float> scale,
                               const std::string& dose_response);

}  // namespace eit
