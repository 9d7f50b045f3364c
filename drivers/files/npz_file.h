#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "drivers/files/array_file.h"

namespace eit {

inline constexpr std::string_view kZipMagic = "PK\x03\x04";

/// The numeric arrays that numpy.savez or numpy.savez_compressed wrote.
std::unique_ptr<ArrayFile> open_npz_file(const std::filesystem::path& file);

}  // namespace eit
