#pragma once

#include <filesystem>
#include <optional>

namespace eit {

struct SimulateOptions {
  std::filesystem::path scene;
  std::optional<std::filesystem::path> output;  ///< By default the scene's name with .h5, in the working folder.
  std::optional<std::filesystem::path> truth;   ///< By default beside the output.
  std::optional<int> seed;
  std::optional<double> snr_db;
};

/// Writes a scene's recording, its true images and the settings that image it. Throws InputError.
void simulate(const SimulateOptions& options);

}  // namespace eit
