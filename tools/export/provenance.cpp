#include "tools/export/provenance.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "protocol/types/imaging.h"
#include "protocol/util/duration_text.h"
#include "protocol/util/text.h"
#include "protocol/util/version.h"

namespace eit {
namespace {

std::string read_method(const std::string& settings_json) {
  const auto settings = nlohmann::json::parse(settings_json, nullptr, false);
  if (!settings.is_object()) return "unknown";
  const nlohmann::json::json_pointer key("/imaging/method");
  return settings.contains(key) && settings[key].is_string() ? lower_case(settings[key].get<std::string>())
                                                             : Imaging().method;
}

}  // namespace

void append_distinct(std::string& list, const std::string& item) {
  if (item.empty() || (" | " + list + " | ").contains(" | " + item + " | ")) return;
  list += list.empty() ? item : " | " + item;
}

Provenance read_provenance(const Excerpt& excerpt) {
  Provenance provenance{.software = std::string(describe_software())};
  std::string recorders;
  for (const RecordingReader::Part& part : excerpt.parts()) {
    append_distinct(recorders, part.software);
    append_distinct(provenance.method, read_method(part.description.settings));
    append_distinct(provenance.sensor, describe_sensor(part.description.sensor));
  }
  if (!recorders.empty() && recorders != provenance.software) provenance.software += " on results of " + recorders;
  return provenance;
}

void BaselineChanges::add(double elapsed_s, const std::string& baseline) {
  const std::string name = baseline.empty() ? "none" : baseline;
  if (description_.empty()) {
    description_ = name;
  } else if (baseline != current_) {
    changes_.push_back({.kind = "baseline", .elapsed_s = (previous_s_ + elapsed_s) / 2});
    description_ += std::format(", then {} from {}", name, duration_text(elapsed_s));
  }
  current_ = baseline;
  previous_s_ = elapsed_s;
}

std::vector<wire::Event> BaselineChanges::merge_events(std::vector<wire::Event> events) const {
  events.append_range(changes_);
  std::ranges::stable_sort(events, {}, &wire::Event::elapsed_s);
  return events;
}

}  // namespace eit
