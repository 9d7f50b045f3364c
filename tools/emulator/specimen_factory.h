#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "drivers/files/input.h"
#include "tools/emulator/culture.h"

namespace eit::emulator {

/// The command line's choice of what each well holds.
struct SpecimenOptions {
  std::string replay;
  std::string replay_baseline;
  InputOptions replay_options;
  std::string scene;  ///< If empty, "plate" for settings with wells, and otherwise "culture".
  Culture::Options culture;
  bool ideal = false;
  double study_duration_s = 120;
  std::optional<double> seeding_time_s;
};

/// The wells of `settings` whose port is `listen`, or all if they have one port, with the plate map applied. Throws
/// InputError if they have several ports, and `listen` is none of them.
std::vector<Well> select_instrument_wells(const Settings& settings, const std::string& listen);

/// A Plate. `wells` are those of the emulated instrument; any other that is driven has the sensor of `options.culture`,
/// and no dose. Throws InputError.
std::unique_ptr<Specimen> make_plate(SpecimenOptions options, std::vector<Well> wells);

}  // namespace eit::emulator
