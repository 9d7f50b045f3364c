#include "tools/eitlab/well_selection.h"

#include <algorithm>
#include <format>

#include "config/wells_section.h"
#include "drivers/files/plate_wells.h"
#include "protocol/recording/reader.h"
#include "protocol/recording/recording_file.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

/// Also for a well's directory that was copied out of its plate's.
std::string read_well_name(const WellInput& input) {
  if (input.treatment) return input.treatment->well;
  const std::vector<std::filesystem::path> files = list_h5_files(input.path);
  const auto recording = std::ranges::find_if(files, is_recording);
  try {
    return recording == files.end() ? "" : RecordingFile(*recording).description().well;
  } catch (const InputError&) {
    return "";  // The command reports the damage when it opens the input.
  }
}

}  // namespace

ReconstructOptions select_input_well(ReconstructOptions options) {
  const WellInput input = find_well(options.input, options.well);
  options.input = input.path;
  options.well = read_well_name(input);
  if (options.reference && is_plate_directory(*options.reference)) {
    options.reference = find_well(*options.reference, options.well).path;
  }
  return options;
}

Settings load_well_settings(const ReconstructOptions& options) {
  Settings settings = load_settings(options.config);
  if (settings.wells.empty() || options.well.empty()) return settings;
  const auto get_name = [](const Well& well) { return well.treatment.well; };
  const auto well = std::ranges::find(settings.wells, lower_case(options.well),
                                      [&](const Well& each) { return lower_case(get_name(each)); });
  if (well != settings.wells.end()) return select_well(settings, *well);
  throw InputError(std::format("{} has the wells {}, but not {}. Add it, or remove `wells`.", options.config.string(),
                               comma_list(settings.wells, get_name), options.well));
}

}  // namespace eit
