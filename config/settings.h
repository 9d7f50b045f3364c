#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/alarms_section.h"
#include "config/recording_section.h"
#include "config/remote_section.h"
#include "config/web_section.h"
#include "protocol/types/imaging.h"
#include "protocol/types/sensor.h"
#include "protocol/types/source.h"
#include "protocol/types/trend.h"
#include "protocol/types/well_treatment.h"

namespace eit {

/// One entry of `wells`.
struct Well {
  WellTreatment treatment;  ///< With the well's name.
  int first_channel = 1;
  std::string port;  ///< Of its instrument.
  Sensor sensor;
  std::string json;  ///< Settings::json, with this well's `sensor`, and this well alone in `wells`.
};

struct Settings {
  Sensor sensor;
  std::optional<Source> source;  ///< Offline work needs none.
  Imaging imaging;
  Publish publish;
  Control control;
  Curve curve;
  std::vector<Region> regions;
  Recording recording;
  AlarmSettings alarms;
  std::optional<Web> web;
  std::filesystem::path state_dir;  ///< A full path. If it is not set, one that belongs to this settings file.
  std::string json;                 ///< The file without its comments. Secrets are kept in files of their own.
  std::vector<Well> wells;          ///< Empty for one unnamed well.
  std::filesystem::path plate_map;  ///< A CSV file for apply_plate_map(); may be empty.
  std::string well;                 ///< Set by select_well().
  std::filesystem::path file;       ///< The full path of the settings file.
};

/// Reads and checks a settings file. Throws InputError, naming the file, the key and the remedy.
Settings load_settings(const std::filesystem::path& file);

}  // namespace eit
