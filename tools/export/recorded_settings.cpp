#include "tools/export/recorded_settings.h"

#include <nlohmann/json.hpp>

#include "config/section.h"
#include "config/sensor_section.h"
#include "config/settings.h"

namespace eit {
namespace {

nlohmann::json extract_imaging(const std::string& settings_json) {
  const auto settings = nlohmann::json::parse(settings_json, nullptr, false);
  if (!settings.contains("imaging") || !settings["imaging"].is_object()) return nlohmann::json::object();
  nlohmann::json imaging = settings["imaging"];
  imaging.erase("device");
  return imaging;
}

}  // namespace

void require_recorded_settings(const std::filesystem::path& file, const Description& recording) {
  const Section root = Section::load(file);
  const auto fail = [&](std::string_view key) {
    root.fail(key,
              "differs from the recording's, and an export cannot apply it. Run `eitlab reanalyze` with these settings "
              "first, or give --regions to use only their regions.");
  };
  if (root.has("sensor")) {
    Sensor sensor = read_sensor(root.section("sensor"));
    for (const Well& well : root.has("wells") ? load_settings(file).wells : std::vector<Well>()) {
      if (well.treatment.well == recording.well) sensor = well.sensor;
    }
    sensor.sensitivity_file = sensor.pixels_file = "";
    if (sensor != recording.sensor) fail("sensor");
  }
  if (root.has("imaging") && extract_imaging(root.dump()) != extract_imaging(recording.settings)) fail("imaging");
}

}  // namespace eit
