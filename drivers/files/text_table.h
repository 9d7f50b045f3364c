#pragma once

#include <string>
#include <string_view>

#include "drivers/files/matrix.h"

namespace eit {

/// The numbers of a table in text. Comments (#, % or //), titles, headers, footers, rows of totals, text columns,
/// remarks, and empty rows and margins are left out; a header, commented or not, gives `headings`. Throws InputError,
/// which begins with `name` and gives the line.
Matrix parse_text_table(std::string_view text, const std::string& name);

}  // namespace eit
