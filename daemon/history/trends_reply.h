#pragma once

#include <string>

#include "config/section.h"
#include "daemon/history/store.h"

namespace eit::history {

/// Answers the request `trends`. Throws InputError.
std::string trends_reply(const Tracks& tracks, const Section& request);

}  // namespace eit::history
