#pragma once

// For passing a client's bytes to a ZeroMQ socket of this process, so that they can be counted on the way.

#include <string>
#include <zmq.hpp>

#include "protocol/util/descriptor.h"

namespace eit {

/// Reads into an empty buffer, without blocking. False if the peer has closed.
bool fill_buffer(std::string& buffer, const Descriptor& source);

/// Writes and removes what the peer takes, without blocking. False if it has closed.
bool drain_buffer(std::string& buffer, const Descriptor& destination);

/// Binds the socket to an abstract address that admits only this process, and returns its name.
std::string bind_private_address(zmq::socket_t& socket);

/// Throws std::system_error.
Descriptor connect_private_address(const std::string& name);

}  // namespace eit
