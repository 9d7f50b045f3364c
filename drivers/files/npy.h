#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "drivers/files/matrix.h"

namespace eit {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The array of a NumPy .npy file: integer, real or complex, in either byte order and either axis order.
/// Throws InputError, which begins with `name`.
Matrix parse_npy(std::string_view bytes, const std::string& name);

/// From the header alone. Empty if the array is not numeric.
std::optional<double> count_npy_values(std::string_view bytes, const std::string& name);

}  // namespace eit
