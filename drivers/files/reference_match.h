#pragma once

#include <filesystem>

#include "drivers/files/input.h"

namespace eit {

/// Scales `inputs.reference` to the frames' current. Throws InputError unless both are voltages, of the same layout and
/// firmware. The paths are for messages.
void match_reference(const InputPair& inputs, const std::filesystem::path& path,
                     const std::filesystem::path& reference_path);

}  // namespace eit
