#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "daemon/remote/doorkeeper.h"
#include "protocol/util/descriptor.h"
#include "protocol/wire/request.h"

namespace eit {

/// One connection that sends requests.
///
/// ZeroMQ limits the size of a part, but keeps all the parts of an unfinished message, however many come. So the bytes
/// pass through here, where they are counted, on their way to a REP socket that serves this connection alone.
class Caller {
 public:
  /// Throws std::exception if the process is out of descriptors.
  Caller(Descriptor connection, Doorkeeper& doorkeeper, Access access, bool encrypted);

  /// Adds what `serve` waits for.
  void list_waits(std::vector<zmq::pollitem_t>& items);

  /// Moves some bytes and answers at most one request, without blocking. False once the connection is to be closed.
  bool serve(const Answer& answer);

  /// The least goes first when there are too many: one that never made a request, or else the longest idle.
  [[nodiscard]] auto rank() const { return std::pair(answered_, active_); }

 private:
  bool answer_one(const Answer& answer);

  Descriptor outer_;
  zmq::socket_t socket_;
  Descriptor inner_;
  Access access_;
  std::string inbound_;  ///< Read from one side, and not yet taken by the other.
  std::string outbound_;
  std::size_t unanswered_bytes_ = 0;
  bool answered_ = false;
  std::chrono::steady_clock::time_point active_ = std::chrono::steady_clock::now();
};

}  // namespace eit
