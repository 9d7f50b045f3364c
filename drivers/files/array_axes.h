#pragma once

// Which axes of an array with more than two are frames, frequencies and measurements.

#include <string>

#include "drivers/files/input.h"
#include "drivers/files/matrix.h"

namespace eit {

/// Makes an array of three or four axes a table of consecutive vectors, and returns the axes' roles in words. A table
/// stays as it is, and gives an empty text.
///
/// The axes are [frame, frequency, drive, measurement] or the reverse, as MATLAB stores them; frequency or drive may be
/// absent. A frequency axis elsewhere is found by the length of `options.frequencies_hz`, which is otherwise set to
/// 1, 2, 3 ... Throws InputError, which begins with `name`.
std::string flatten_array_axes(Matrix& array, const std::string& name, InputOptions& options);

}  // namespace eit
