#pragma once

#include <filesystem>
#include <string>

#include "drivers/files/matrix.h"

namespace eit {

/// As `read_matrix`, for finite numbers that should have `columns` columns. A table that has them only when it is
/// turned, or without a first row or column that just counts, is made so; any other is returned as it is.
Matrix read_sized_table(const std::filesystem::path& file, std::size_t columns, const std::string& variable = "",
                        const std::string& variable_option = "");

}  // namespace eit
