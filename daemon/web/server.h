#pragma once

#include <memory>
#include <stop_token>

#include "config/settings.h"
#include "protocol/wire/request.h"

namespace eit {

/// Serves the page, its requests, exports and the metrics.
class WebServer {
 public:
  /// The settings must have `web`, and outlive this. Binds the port. Throws InputError.
  WebServer(const Settings& settings, Answer answer);
  ~WebServer();

  /// Serves until `stop`, and returns within a second of it, whatever its clients do.
  void run(const std::stop_token& stop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
