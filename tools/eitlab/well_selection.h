#pragma once

#include "config/settings.h"
#include "tools/eitlab/reconstruct.h"

namespace eit {

/// Where `input` or `reference` is a plate's directory, replaces it by that of one well. Sets `well` to the input's
/// well, which is empty if that has no name. Throws InputError if `well` is needed and missing, or is not there.
ReconstructOptions select_input_well(ReconstructOptions options);

/// `options.config`, with the sensor of `options.well` if it lists wells. Throws InputError if it lacks that well.
Settings load_well_settings(const ReconstructOptions& options);

}  // namespace eit
