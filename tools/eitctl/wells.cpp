#include "tools/eitctl/wells.h"

#include <algorithm>
#include <format>

#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {

WellNames normalize_well_names(const Settings& settings, const WellNames& names) {
  WellNames normalized;
  for (std::string name : names) {
    if (name.empty()) throw InputError("--well is empty. Give a well's name.");
    for (const Well& well : settings.wells) {
      if (lower_case(well.treatment.well) == lower_case(name)) name = well.treatment.well;
    }
    if (!std::ranges::contains(normalized, name)) normalized.push_back(name);
  }
  return normalized;
}

std::vector<wire::Status> select_statuses(const wire::Status& status, const WellNames& names) {
  if (names.empty()) return status.wells.empty() ? std::vector{status} : status.wells;
  if (status.wells.empty()) throw InputError("The daemon has one unnamed well. Leave out --well.");
  std::vector<wire::Status> selected;
  for (const std::string& name : names) {
    const auto well = std::ranges::find(status.wells, name, &wire::Status::well);
    if (well == status.wells.end()) {
      throw InputError(std::format("There is no well {}. The wells: {}.", in_quotes(name),
                                   comma_list(status.wells, &wire::Status::well)));
    }
    selected.push_back(*well);
  }
  return selected;
}

std::vector<std::string> list_well_topics(const WellNames& names, std::string_view topic) {
  if (names.empty()) return {std::string(topic)};
  std::vector<std::string> topics;
  topics.reserve(names.size());
  for (const std::string& name : names) topics.push_back(wire::make_well_topic(name, topic));
  return topics;
}

const Sensor& get_well_sensor(const Settings& settings, const std::string& well) {
  const auto found = std::ranges::find(settings.wells, well, [](const Well& each) { return each.treatment.well; });
  return found == settings.wells.end() ? settings.sensor : found->sensor;
}

}  // namespace eit
