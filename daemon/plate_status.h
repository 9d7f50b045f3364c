#pragma once

#include <vector>

#include "protocol/wire/wire.h"

namespace eit {

/// The status of a plate, which lists those of its wells. There is at least one, and each has a name.
wire::Status summarize_plate(std::vector<wire::Status> wells);

}  // namespace eit
