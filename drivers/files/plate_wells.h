#pragma once

// The wells of an input that may be a plate's directory.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "protocol/types/well_treatment.h"

namespace eit {

/// One well's recordings, or any other input.
struct WellInput {
  std::filesystem::path path;              ///< Holds nothing if the well's instrument never answered.
  std::optional<WellTreatment> treatment;  ///< Its entry in the plate map, if it lies in a plate's directory.
  std::filesystem::path plate_directory;   ///< Canonical; empty without `treatment`.
};

/// For a plate's directory, the wells that `names` lists in either letter case, or all if that is empty. For any other
/// path, that path. Throws InputError if `names` has a well that `path` does not.
std::vector<WellInput> list_wells(const std::filesystem::path& path, const std::vector<std::string>& names = {});

/// As list_wells(), where exactly one well is required. `name` may be empty if there is only one.
WellInput find_well(const std::filesystem::path& path, const std::string& name);

bool is_plate_directory(const std::filesystem::path& path);

}  // namespace eit
