#include "protocol/recording/plate_directory.h"

#include <format>

#include "protocol/util/durable.h"
#include "protocol/wire/versioned_json.h"

namespace eit {
namespace {

constexpr int kPlateFormatVersion = 1;

}  // namespace

std::optional<std::vector<WellTreatment>> read_plate(const std::filesystem::path& directory) {
  const std::filesystem::path file = directory / kPlateFileName;
  if (std::error_code ignored; !std::filesystem::exists(file, ignored)) return std::nullopt;
  auto wells = read_versioned_json(file, kPlateFormatVersion, [](const nlohmann::json& object) {
    return object.at("wells").get<std::vector<WellTreatment>>();
  });
  for (const WellTreatment& well : wells) {
    if (is_valid_well_name(well.well)) continue;
    throw InputError(std::format("{} is damaged: a well's name must have {}.", file.string(), kWellNameRule));
  }
  return wells;
}

void write_plate(const std::filesystem::path& directory, const std::vector<WellTreatment>& wells) {
  create_folders_durably(directory);
  write_durably(directory / kPlateFileName, dump_versioned_json({{"wells", wells}}, kPlateFormatVersion, 2));
}

}  // namespace eit
