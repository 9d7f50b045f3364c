#include "drivers/files/plate_wells.h"

#include <algorithm>
#include <format>

#include "protocol/recording/plate_directory.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

/// For a well's directory, or a file in one, with its entry in the plate map.
WellInput make_well_input(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path directory = std::filesystem::canonical(path, error);
  if (error) return {path};
  if (!std::filesystem::is_directory(directory)) directory = directory.parent_path();
  for (const WellTreatment& well : read_plate(directory.parent_path()).value_or(std::vector<WellTreatment>())) {
    if (well.well == directory.filename()) return {path, well, directory.parent_path()};
  }
  return {path};
}

}  // namespace

std::vector<WellInput> list_wells(const std::filesystem::path& path, const std::vector<std::string>& names) {
  std::vector<WellInput> wells;
  if (const auto plate = read_plate(path)) {
    for (const WellTreatment& well : *plate)
      wells.emplace_back(path / well.well, well, std::filesystem::canonical(path));
  } else {
    wells.push_back(make_well_input(path));
  }
  if (wells.empty()) throw InputError(std::format("{} lists no well.", (path / kPlateFileName).string()));
  const auto get_name = [](const WellInput& well) { return well.treatment ? well.treatment->well : ""; };
  const auto is_named = [&](const WellInput& well, const std::string& name) {
    return lower_case(get_name(well)) == lower_case(name);
  };
  for (const std::string& name : names) {
    if (std::ranges::any_of(wells, [&](const WellInput& well) { return is_named(well, name); })) continue;
    throw InputError(std::format("{} has no well {}. {}", path.string(), in_quotes(name),
                                 wells.front().treatment ? std::format("Its wells: {}.", comma_list(wells, get_name))
                                                         : "It is not a plate's directory."));
  }
  std::erase_if(wells, [&](const WellInput& well) {
    return !names.empty() && std::ranges::none_of(names, [&](const std::string& name) { return is_named(well, name); });
  });
  return wells;
}

WellInput find_well(const std::filesystem::path& path, const std::string& name) {
  std::vector<WellInput> wells = list_wells(path, name.empty() ? std::vector<std::string>() : std::vector{name});
  if (wells.size() == 1) return std::move(wells.front());
  throw InputError(std::format("{} is a plate with the wells {}. Choose one with --well, or give its directory.",
                               path.string(),
                               comma_list(wells, [](const WellInput& well) { return well.treatment->well; })));
}

bool is_plate_directory(const std::filesystem::path& path) { return read_plate(path).has_value(); }

}  // namespace eit
