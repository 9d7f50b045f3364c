#pragma once

// The sockets in the state folder, which only the daemon's user and group can reach.

#include <filesystem>

#include "config/settings.h"

namespace eit {

inline std::filesystem::path control_socket(const Settings& settings) { return settings.state_dir / "control"; }

/// An unencrypted copy of the stream for clients on this machine, with a subscriber limit of its own.
inline std::filesystem::path stream_socket(const Settings& settings) { return settings.state_dir / "stream"; }

}  // namespace eit
