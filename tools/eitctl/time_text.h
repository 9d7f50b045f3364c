#pragma once

#include <cstdint>
#include <ctime>
#include <string>

namespace eit {

/// Unix time in nanoseconds, from [YYYY-MM-DD]HH:MM[:SS] with a space or a T between. The time is local unless Z or
/// an offset follows. Without a date it is the latest such time up to `now`. Throws InputError.
std::int64_t parse_time(const std::string& text, std::time_t now);

}  // namespace eit
