#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace eit {

/// How a client reaches one of a daemon's sockets.
struct Address {
  std::string endpoint;            ///< tcp://HOST:PORT, or ipc://PATH of any length.
  std::string server_key;          ///< For CURVE: the daemon's public key,
  std::filesystem::path key_file;  ///< and the client's own pair.
};

/// A connection to a daemon. One thread at a time may call.
class ClientSocket {
 public:
  enum class Kind { kSubscribe, kRequest };

  /// Connects in the background. Throws InputError if the endpoint or the key file is malformed.
  ClientSocket(const Address& address, Kind kind, const std::vector<std::string_view>& topics = {});
  ~ClientSocket();

  /// Queues a request. One that has not left by destruction never does.
  void send(std::string_view request);

  /// A message's parts. None after `timeout`, or if a signal comes.
  std::vector<std::string> receive(std::chrono::milliseconds timeout);

  /// Whether the latest handshake succeeded.
  bool has_connected();

  /// What to tell the user when nothing comes: that no daemon is there, or why it cannot be reached.
  std::string explain_silence();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
