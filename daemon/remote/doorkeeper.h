#pragma once

#include <string>
#include <thread>
#include <zmq.hpp>

#include "config/remote_section.h"
#include "protocol/wire/request.h"

namespace eit {

/// How long a client may take to greet, and to show its key.
inline constexpr int kHandshakeMs = 5000;

/// A ZeroMQ context whose CURVE sockets admit only listed keys. Without such a ZAP handler they would admit any.
/// It must outlive its sockets.
class Doorkeeper {
 public:
  /// Throws InputError if the key file is unfit, or if the settings are a client's.
  explicit Doorkeeper(const Curve& curve);

  zmq::context_t& context() { return context_; }

  /// From now on, what the socket binds needs CURVE and a key that is listed for `access`.
  void guard(zmq::socket_t& socket, Access access) const;

 private:
  void judge(zmq::socket_t& handler, const std::stop_token& stop) const;

  Curve curve_;
  std::string secret_key_;
  zmq::context_t context_;
  std::jthread thread_;
};

}  // namespace eit
