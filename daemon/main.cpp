#include <CLI/CLI.hpp>
#include <iostream>

#include "config/command_line.h"
#include "daemon/check_config.h"
#include "daemon/daemon.h"
#include "daemon/systemd.h"
#include "drivers/files/own_sensitivity.h"
#include "drivers/files/plate_map.h"
#include "protocol/util/error.h"

namespace {

/// Reads the sensitivity matrices and the plate map that the settings name.
void load_named_files(eit::Settings& settings) {
  eit::load_own_sensitivity(settings.sensor);
  for (eit::Well& well : settings.wells) eit::load_own_sensitivity(well.sensor);
  eit::apply_configured_plate_map(settings.plate_map, settings.wells);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Images a cell culture live from an EIT instrument, and publishes the images.", "eitd");
  std::string config;
  app.add_option("--config", config, "The settings file")->required();
  bool only_stop = false;
  app.add_flag("--stop-instrument", only_stop, "Only turn the instrument's current off, as after a crash");
  bool only_check = false;
  app.add_flag("--check-config", only_check, "Only validate the settings and the files that they name")
      ->excludes("--stop-instrument");
  app.set_version_flag("--version", EITD_VERSION);
  if (const auto exit_status = eit::parse_command_line(app, argc, argv)) return *exit_status;

  eit::start_logging();
  eit::Settings settings = eit::load_settings(config);
  if (!settings.source) {
    throw eit::InputError(config + " has no \"source\". Add one with port, frequencies_hz and current_a.");
  }
  if (only_stop) {
    eit::stop_instruments(settings);
    return 0;
  }
  load_named_files(settings);
  if (only_check) {
    eit::check_config(settings);
    std::println(std::cout, "{} is valid.", config);
    return 0;
  }
  eit::run_daemon(settings);
  return 0;
} catch (const std::exception& error) {
  std::cerr << (eit::logs_to_journal() ? "<3>" : "eitd: ") << error.what() << '\n';
  return dynamic_cast<const eit::InputError*>(&error) != nullptr ? 2 : 1;
}
