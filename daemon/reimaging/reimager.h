#pragma once

#include <filesystem>
#include <stop_token>
#include <vector>

#include "config/settings.h"

namespace eit {

/// Serves the oldest ReimagingRequest of one well's experiment directory, if there is one: images the recorded frame
/// sets since the undone baseline against the restored one, and writes a re-imaged span (see reimaged.h). `regions` and
/// `objects` are as for TrendTracker. Takes up to minutes. Throws std::exception, and the request then remains.
void serve_reimaging_request(const Settings& settings, const std::filesystem::path& experiment_directory,
                             const std::vector<Region>& regions, const std::vector<Region>& objects,
                             const std::stop_token& stop);

}  // namespace eit
