#pragma once

#include <filesystem>

namespace eit {

/// Describes a recording or an experiment, or lists the experiments in a state directory or its recordings/.
void print_info(const std::filesystem::path& path);

}  // namespace eit
