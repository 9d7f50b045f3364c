#pragma once

// A plate's experiment directory: plate.json, and for each well an experiment directory that is named after it.

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/types/well_treatment.h"

namespace eit {

inline constexpr std::string_view kPlateFileName = "plate.json";

/// The plate map; nothing if `directory` has no plate.json. Throws InputError if that is damaged or of a later release.
std::optional<std::vector<WellTreatment>> read_plate(const std::filesystem::path& directory);

/// Replaces plate.json atomically. Throws std::system_error.
void write_plate(const std::filesystem::path& directory, const std::vector<WellTreatment>& wells);

}  // namespace eit
