#include "daemon/plate_requests.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "config/wells_section.h"
#include "drivers/files/plate_map.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

/// The index of `name`, which is the request's `key`.
std::size_t find_name(const Section& request, std::string_view key, const std::string& name,
                      const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, lower_case(name), lower_case);
  if (found != names.end()) return found - names.begin();
  if (names.front().empty()) request.fail(key, "is given, but the settings have no `wells`.");
  request.fail(key, std::format("names \"{:.40}\", but the wells are {}.", name, comma_list(names)));
}

std::vector<std::string> list_names(const WellSessions& wells) {
  return {std::from_range, wells | std::views::transform([](const WellSession& well) { return well.settings.well; })};
}

}  // namespace

WellSession& find_requested_well(const Section& request, WellSessions& wells) {
  if (!request.is_blank("well")) return wells[find_name(request, "well", request.text("well"), list_names(wells))];
  if (wells.size() == 1) return wells.front();
  request.fail("well", std::format("is missing. Set it to one of {}.", comma_list(list_names(wells))));
}

std::vector<WellExperiment*> select_requested_wells(const Section& request, WellSessions& wells) {
  if (!request.is_blank("well")) {
    if (request.has("wells")) request.fail("well", "and wells are both given. Keep one.");
    return {&find_requested_well(request, wells).experiment};
  }
  const std::vector<std::string> names = list_names(wells);
  std::vector<WellExperiment*> selected;
  for (const std::string& name : request.has("wells") ? request.texts("wells") : names) {
    WellExperiment* well = &wells[find_name(request, "wells", name, names)].experiment;
    if (!std::ranges::contains(selected, well)) selected.push_back(well);
  }
  if (selected.empty()) request.fail("wells", "is empty. Name a well, or leave it out for the whole plate.");
  return selected;
}

void apply_plate_map_request(const Section& request, std::vector<WellTreatment>& plate_map) {
  if (request.has("csv")) {
    if (request.has("wells")) request.fail("csv", "and wells are both given. Keep one.");
    return apply_plate_map("The plate map", request.text("csv"), plate_map);
  }
  const std::vector<std::string> names(std::from_range, plate_map | std::views::transform(&WellTreatment::well));
  for (const Section& entry : request.sections("wells")) {
    entry.allow({"name", "treatment", "dose", "dose_unit", "exclude_reason"});
    WellTreatment treatment = read_treatment(entry);
    WellTreatment& stored = plate_map[find_name(entry, "name", treatment.well, names)];
    treatment.well = stored.well;
    if (!entry.has("exclude_reason")) treatment.exclude_reason = stored.exclude_reason;
    stored = std::move(treatment);
  }
}

}  // namespace eit
