#pragma once

#include <memory>
#include <stop_token>

#include "config/settings.h"
#include "protocol/wire/request.h"

namespace eit {

/// The ZeroMQ sockets that take requests: the local one in the state folder, and any that the settings add.
class ControlServer {
 public:
  /// Binds them, once the state folder exists and is locked. Throws InputError.
  ControlServer(const Settings& settings, Answer answer);
  ~ControlServer();

  /// Answers until `stop`, and returns within 0.3 s of it.
  void run(const std::stop_token& stop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
