#pragma once

// Listing experiments and marks, and editing a mark. Each prints the daemon's answer, or throws InputError.

#include <optional>
#include <string>

#include "config/settings.h"
#include "tools/eitctl/wells.h"

namespace eit {

void print_experiments(const Settings& settings);

/// Of the chosen wells, or of all.
void print_marks(const Settings& settings, const WellNames& wells);

/// Gives the mark another text, or without `text` withdraws it.
void edit_mark(const Settings& settings, const std::string& id, const std::optional<std::string>& text);

}  // namespace eit
