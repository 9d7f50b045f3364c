#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drivers/stream/client_socket.h"

namespace eit {

/// The status is the heartbeat: it comes once a second. After this long without one, no daemon is there.
/// ZMQ_HEARTBEAT_IVL would not do: with it, libzmq 4.3.5 aborts if the other end goes while the queue is full.
inline constexpr std::chrono::seconds kDaemonTimeout{4};

/// Reads a daemon's status and other topics. It reconnects by itself, also after the other end has lost power or has
/// refused it. One thread at a time may call.
class Subscriber {
 public:
  struct Message {
    std::string topic;
    std::string header;
    std::string array;
  };

  /// Throws InputError if the endpoint or the key file is malformed.
  explicit Subscriber(Address address, std::vector<std::string_view> topics = {});

  /// Nothing after `timeout`, or if a signal comes.
  std::optional<Message> receive(std::chrono::milliseconds timeout);

  /// The next message. Throws InputError, with the reason, if none comes in kDaemonTimeout.
  Message require();

  /// Why nothing comes, once that has lasted for kDaemonTimeout. Empty until then, and once a message has come.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  void reconnect();

  Address address_;
  std::vector<std::string_view> topics_;
  std::optional<ClientSocket> socket_;
  std::chrono::steady_clock::time_point deadline_;
  std::string problem_;
};

}  // namespace eit
