#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/export/excerpt.h"

namespace eit {

/// For each of the wells of one plate, or for one experiment, the mark that `text` stands for.
///
/// The candidates are the marks with exactly this text, or else those with the only text that contains it. A well's
/// first candidate that not every well has is its own, and is chosen; failing that, its first. A control without any
/// has the median mark of the others; another such well has none. Throws InputError, whose message ends with `advice`,
/// if no well has a candidate or several texts contain `text`.
std::vector<std::optional<wire::Event>> find_well_marks(const std::vector<WellInput>& wells, const Selection& selection,
                                                        const std::string& text, std::string_view advice);

}  // namespace eit
