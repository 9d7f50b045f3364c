#pragma once

#include <filesystem>

#include "protocol/recording/contents.h"

namespace eit {

/// Throws InputError if the settings file has a `sensor` or an `imaging` that differs from the recording's: an export
/// cannot apply them to stored results. `imaging.device` may differ.
void require_recorded_settings(const std::filesystem::path& file, const Description& recording);

}  // namespace eit
