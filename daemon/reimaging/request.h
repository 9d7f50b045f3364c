#pragma once

// A request to image a span again is a file in EXPERIMENT/reimaged, so that it survives a restart.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace eit {

struct ReimagingRequest {
  std::string baseline;           ///< The id of the restored baseline.
  std::uint64_t first_frame = 0;  ///< From which that applies again.
  double elapsed_s = 0;           ///< When it was restored.
  std::filesystem::path file;     ///< Set by find_reimaging_request. Remove it to complete the request.
};

/// Throws std::system_error.
void write_reimaging_request(const std::filesystem::path& experiment_directory, const ReimagingRequest& request);

/// The oldest. Throws InputError.
std::optional<ReimagingRequest> find_reimaging_request(const std::filesystem::path& experiment_directory);

}  // namespace eit
