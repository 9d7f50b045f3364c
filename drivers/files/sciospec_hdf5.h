#pragma once

// The HDF5 export of Sciospec's software. Each group /data/NAME holds Meas.V.Real and Meas.V.Imag, of the shape
// [frame, measurement], and its group `protocol` gives each measurement's current and weight at every electrode.

#include <filesystem>
#include <memory>

#include "drivers/files/input.h"

namespace eit {

/// False for a file that cannot be opened.
bool is_sciospec_hdf5(const std::filesystem::path& file);

/// `options.variable` selects among several groups. Frames are read on demand, so no other thread may be using HDF5.
std::unique_ptr<Input> open_sciospec_hdf5(const std::filesystem::path& file, const InputOptions& options);

}  // namespace eit
