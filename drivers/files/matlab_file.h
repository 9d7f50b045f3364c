#pragma once

#include <filesystem>
#include <memory>

#include "drivers/files/array_file.h"

namespace eit {

/// By its header; version 4 has none, and goes by its extension.
bool is_matlab_file(const std::filesystem::path& file);

/// The numeric arrays of a MATLAB file, version 4 to 7.3. An EIDORS data structure stands for its field `meas`.
/// Version 7.3 is HDF5, so no other thread may be using that library.
std::unique_ptr<ArrayFile> open_matlab_file(const std::filesystem::path& file);

}  // namespace eit
