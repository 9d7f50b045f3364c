#include "config/settings.h"

#include <zlib.h>

#include <cstdlib>
#include <format>

#include "config/imaging_section.h"
#include "config/regions_section.h"
#include "config/secrets.h"
#include "config/sensor_section.h"
#include "config/source_section.h"
#include "config/wells_section.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

/// It follows from the file's path, so that the daemon and its clients agree, and two files never share one.
fs::path default_state_dir(const fs::path& file) {
  const fs::path full = fs::weakly_canonical(fs::absolute(file));
  if (fs::absolute(file).lexically_normal().parent_path() == "/etc/eitd") return "/var/lib/eitd" / file.stem();
  const auto variable = [](const char* name) -> fs::path {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
  };
  const fs::path chosen = variable("XDG_STATE_HOME");
  const fs::path home = chosen.is_absolute() ? chosen : variable("HOME") / ".local/state";
  const auto tag = crc32_z(0, reinterpret_cast<const Bytef*>(full.c_str()), full.native().size());
  return home / "eitd" / std::format("{}-{:08x}", full.stem().string(), tag);
}

}  // namespace

Settings load_settings(const fs::path& file) {
  const Section root = Section::load(file);
  root.allow({"sensor", "source", "imaging", "publish", "control", "curve", "regions", "recording", "alarms", "web",
              "state_dir", "wells", "plate_map"});
  Settings settings;
  const Section sensor = root.section("sensor");
  settings.sensor = read_sensor(sensor);
  const double max_current_a = sensor.number("max_current_a", kCurrentA, Source{}.max_current_a);
  if (root.has("source")) settings.source = read_source(root.section("source"), settings.sensor, max_current_a);
  if (root.has("imaging")) settings.imaging = read_imaging(root.section("imaging"), settings.source);
  if (root.has("curve")) settings.curve = read_curve(root.section("curve"));
  if (root.has("publish")) settings.publish = read_publish(root.section("publish"));
  if (root.has("control")) settings.control = read_control(root.section("control"), settings.curve);
  if (root.has("regions")) settings.regions = read_regions(root, settings.sensor);
  if (root.has("recording")) settings.recording = read_recording(root.section("recording"));
  if (root.has("alarms")) settings.alarms = read_alarms(root.section("alarms"));
  if (root.has("web")) settings.web = read_web(root.section("web"));
  settings.state_dir = fs::absolute(root.has("state_dir") ? root.path("state_dir") : default_state_dir(file));
  settings.json = redact_secrets(root.dump());
  if (root.has("wells")) settings.wells = read_wells(root, settings);
  if (root.has("wells") && settings.source && !settings.source->well.empty()) {
    root.fail("source.well",
              "has no effect: each of `wells` takes the other daemon's well of its own name. Remove it.");
  }
  if (root.has("plate_map")) {
    if (settings.wells.empty())
      root.fail("plate_map", "needs `wells`, which gives each well's name and first_channel.");
    settings.plate_map = root.path("plate_map");
  }
  settings.file = std::filesystem::absolute(file);
  return settings;
}

}  // namespace eit
