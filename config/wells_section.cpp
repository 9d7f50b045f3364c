#include "config/wells_section.h"

#include <algorithm>
#include <format>
#include <limits>
#include <nlohmann/json.hpp>

#include "config/sensor_section.h"
#include "protocol/types/driver_descriptor.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

constexpr int kChannelsPerGroup = 16;
constexpr int kMaxChannelCount = 128;
constexpr std::size_t kMaxLabelBytes = 200;

/// The plate's `sensor`, with the keys that the well has beside its name or under its own `sensor`.
Section merge_sensor(const Section& root, const Section& well) {
  Section sensor = root.section("sensor").override_with(well, kSensorKeys);
  if (well.has("sensor")) {
    well.section("sensor").allow(kSensorKeys);
    sensor = sensor.override_with(well.section("sensor"), kSensorKeys);
  }
  for (const std::string_view key : {"electrodes", "max_current_a"}) {
    if (well.has(key) || (well.has("sensor") && well.section("sensor").has(key))) {
      sensor.fail(key, "cannot differ between wells. Set it in the top-level sensor.");
    }
  }
  return sensor;
}

int read_first_channel(const Section& well, const Settings& settings) {
  if (settings.source && !find_driver(settings.source->driver).has_channel_groups) {
    // Another daemon's settings may have been copied.
    return well.integer("first_channel", {1, kMaxChannelCount}, 1);
  }
  const int first_channel = well.integer("first_channel", {1, kMaxChannelCount - settings.sensor.electrodes + 1.0});
  if (first_channel % kChannelsPerGroup == 1) return first_channel;
  well.fail("first_channel", std::format("is {}, but must begin a channel group: 1, 17, 33 and so on.", first_channel));
}

void check_conflict(const Section& section, const Well& well, const Well& other, const Settings& settings) {
  if (lower_case(well.treatment.well) == lower_case(other.treatment.well)) {
    section.fail("name", std::format("is \"{}\", like an earlier well's. Give each its own.", well.treatment.well));
  }
  if (well.port != other.port) return;
  const DriverDescriptor& driver = find_driver(settings.source.value_or(Source{}).driver);
  if (!driver.controls_instrument) return;
  if (!driver.has_channel_groups) {
    section.fail("port", std::format("is that of well {}, but the driver {} serves one well. Give each its own port.",
                                     other.treatment.well, driver.name));
  }
  if (std::abs(well.first_channel - other.first_channel) < settings.sensor.electrodes) {
    section.fail("first_channel",
                 std::format("is {}, but well {} has channels {} to {}. Correct it, or give this well's instrument as "
                             "its port.",
                             well.first_channel, other.treatment.well, other.first_channel,
                             other.first_channel + settings.sensor.electrodes - 1));
  }
}

}  // namespace

std::string read_label(const Section& section, std::string_view key) {
  std::string text = section.is_blank(key) ? "" : section.text(key);
  if (text.size() > kMaxLabelBytes) section.fail(key, std::format("is longer than {} bytes.", kMaxLabelBytes));
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }))
    section.fail(key, "must be one line of text.");
  return text;
}

WellTreatment read_treatment(const Section& well) {
  WellTreatment treatment{
      .well = well.text("name"),
      .treatment = read_label(well, "treatment"),
      .dose = well.is_blank("dose") ? std::numeric_limits<double>::quiet_NaN() : well.number("dose", {0, 1e12}),
      .dose_unit = normalize_dose_unit(read_label(well, "dose_unit")),
      .exclude_reason = read_label(well, "exclude_reason")};
  if (!is_valid_well_name(treatment.well)) {
    well.fail("name", std::format("must have {}, and no space at either end.", kWellNameRule));
  }
  return treatment;
}

std::vector<Well> read_wells(const Section& root, const Settings& settings) {
  const std::vector<Section> sections = root.sections("wells");
  if (sections.empty() || sections.size() > kMaxWellCount) {
    root.fail("wells", std::format("has {} entries, but must have 1 to {}.", sections.size(), kMaxWellCount));
  }
  std::vector<std::string_view> keys{"name",      "first_channel",  "treatment", "dose",
                                     "dose_unit", "exclude_reason", "port",      "sensor"};
  keys.append_range(kSensorKeys);
  auto well_json = nlohmann::ordered_json::parse(settings.json);
  std::vector<Well> wells;
  for (const Section& section : sections) {
    section.allow(keys);
    const Section sensor = merge_sensor(root, section);
    well_json["sensor"] = nlohmann::ordered_json::parse(sensor.dump());
    well_json["wells"] = {nlohmann::ordered_json::parse(section.dump())};
    Well well{.treatment = read_treatment(section),
              .first_channel = read_first_channel(section, settings),
              .port = section.text("port", settings.source.value_or(Source{}).port),
              .sensor = read_sensor(sensor),
              .json = well_json.dump()};
    for (const Well& other : wells) check_conflict(section, well, other, settings);
    wells.push_back(std::move(well));
  }
  return wells;
}

Settings select_well(const Settings& settings, const Well& well) {
  Settings selected = settings;
  selected.wells = {well};
  selected.well = well.treatment.well;
  selected.sensor = well.sensor;
  selected.json = well.json;
  if (selected.source) {
    selected.source->port = well.port;
    selected.source->channel_offsets = {well.first_channel - 1};
    selected.source->well = selected.well;
  }
  return selected;
}

std::vector<Settings> split_by_well(const Settings& settings) {
  if (settings.wells.empty()) return {settings};
  std::vector<Settings> wells;
  wells.reserve(settings.wells.size());
  for (const Well& well : settings.wells) wells.push_back(select_well(settings, well));
  return wells;
}

}  // namespace eit
