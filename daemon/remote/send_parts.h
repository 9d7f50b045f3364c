#pragma once

#include <initializer_list>
#include <string_view>
#include <zmq.hpp>

namespace eit {

/// Sends one whole message, even if a signal comes between its parts.
inline void send_parts(zmq::socket_t& socket, std::initializer_list<std::string_view> parts) {
  std::size_t left = parts.size();
  for (const std::string_view part : parts) {
    const int flags = --left > 0 ? ZMQ_SNDMORE : 0;
    while (zmq_send(socket.handle(), part.data(), part.size(), flags) < 0) {
      if (zmq_errno() != EINTR) throw zmq::error_t();
    }
  }
}

}  // namespace eit
