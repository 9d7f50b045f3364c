#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <ranges>
#include <vector>

#include "drivers/files/named_table.h"
#include "protocol/types/well_treatment.h"

namespace eit {

inline constexpr std::size_t kMaxPlateWellCount = 1536;

/// The columns well, treatment and dose of a table, and the optional dose_unit and exclude_reason. The unit may also
/// follow the dose, or stand in brackets in its heading.
class TreatmentColumns {
 public:
  explicit TreatmentColumns(NamedTable& table);

  /// Of the table's current row; empty if its dose is. Throws InputError.
  std::optional<WellTreatment> read_treatment();

 private:
  NamedTable& table_;
  NamedTable::Column well_, treatment_, dose_, dose_unit_, exclude_reason_;
};

/// A CSV file with a row for each well. Well names are unique in either letter case. Throws InputError.
std::vector<WellTreatment> read_plate_map(const std::filesystem::path& file);

/// Replaces those of `wells` that the file lists, but lifts no exclusion. Throws InputError, also for any other well.
void apply_plate_map(const std::filesystem::path& file, std::vector<WellTreatment>& wells);
/// The same for the text of such a file.
void apply_plate_map(const std::filesystem::path& origin, std::string text, std::vector<WellTreatment>& wells);

/// The same for the member `treatment` of each of the settings' wells. An empty `file` changes nothing.
template <class Well>
void apply_configured_plate_map(const std::filesystem::path& file, std::vector<Well>& wells) {
  if (file.empty()) return;
  std::vector<WellTreatment> treatments(std::from_range, std::views::transform(wells, &Well::treatment));
  apply_plate_map(file, treatments);
  for (std::size_t index = 0; index < wells.size(); ++index) wells[index].treatment = std::move(treatments[index]);
}

}  // namespace eit
