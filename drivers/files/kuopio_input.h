#pragma once

// The MATLAB files of the University of Eastern Finland's KIT4 archive and of the Kuopio Tomography Challenge (KTC).

#include <memory>

#include "drivers/files/array_file.h"
#include "drivers/files/input.h"

namespace eit {

/// True if the file has a matrix of currents under one of their names.
bool is_kuopio(const ArrayFile& file);

/// The values are volts per unit of each drive's own current.
std::unique_ptr<Input> open_kuopio(ArrayFile& file, const InputOptions& options);

}  // namespace eit
