#pragma once

#include <cstddef>
#include <vector>

#include "config/section.h"
#include "config/settings.h"

namespace eit {

inline constexpr std::size_t kMaxWellCount = 96;

/// One short line of text; empty if the key is missing, null or empty.
std::string read_label(const Section& section, std::string_view key);

/// The keys `name`, `treatment`, `dose`, `dose_unit` and `exclude_reason` of one well. A missing, null or empty value
/// is unset. The caller checks for other keys.
WellTreatment read_treatment(const Section& well);

/// Reads and checks `wells`. `settings` has the sensor, the source and the JSON already.
std::vector<Well> read_wells(const Section& root, const Settings& settings);

/// The settings of one of `settings.wells` alone.
Settings select_well(const Settings& settings, const Well& well);

/// `select_well` for each well; without wells, a copy of `settings`.
std::vector<Settings> split_by_well(const Settings& settings);

}  // namespace eit
