#pragma once

#include <string>

namespace eit::web {

/// Why the program at the other end of a loopback TCP connection may not command the daemon; empty if it may. As at the
/// control socket, it must be run by root, by the daemon's user, or by a member of the daemon's group.
std::string why_stranger(int socket);

}  // namespace eit::web
