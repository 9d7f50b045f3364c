#pragma once

#include <set>
#include <string>

#include "protocol/recording/contents.h"
#include "protocol/recording/tables.h"

namespace eit {

/// Gives dimension scales to each group of a recording that exists and is not in `labelled_groups`, and adds it there.
void label_new_groups(Tables& tables, const Description& description, std::set<std::string>& labelled_groups);

}  // namespace eit
