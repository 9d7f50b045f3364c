#include "drivers/stream/client_socket.h"

#include <sys/un.h>

#include <cstring>
#include <format>
#include <optional>
#include <zmq_addon.hpp>

#include "drivers/stream/key_file.h"
#include "drivers/stream/socket_path.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

constexpr int kQueuedMessages = 128;
constexpr std::int64_t kMaxPartBytes = 256 << 20;
constexpr std::string_view kIpc = "ipc://";
constexpr const char* kMonitor = "inproc://handshakes";

std::string local_path(const Address& address) {
  return address.endpoint.starts_with(kIpc) ? address.endpoint.substr(kIpc.size()) : "";
}

}  // namespace

struct ClientSocket::State {
  Address address;
  std::string public_key;
  int handshake = 0;  ///< The monitor's event for the latest one.
  std::optional<SocketPath> short_path;
  zmq::context_t context;
  zmq::socket_t monitor{context, zmq::socket_type::pair};
  zmq::socket_t socket;

  void follow_handshakes() {
    for (zmq::multipart_t event; event.recv(monitor, ZMQ_DONTWAIT);) {
      std::uint16_t number = 0;
      std::memcpy(&number, event[0].data(), sizeof number);
      handshake = number;
    }
  }
};

ClientSocket::ClientSocket(const Address& address, Kind kind, const std::vector<std::string_view>& topics)
    : state_(std::make_unique<State>(address)) {
  zmq::socket_t& socket = state_->socket;
  socket = zmq::socket_t(state_->context, kind == Kind::kSubscribe ? zmq::socket_type::sub : zmq::socket_type::req);
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::rcvhwm, kQueuedMessages);
  socket.set(zmq::sockopt::maxmsgsize, kMaxPartBytes);
  socket.set(zmq::sockopt::ipv6, address.endpoint.starts_with("tcp://["));
  for (const std::string_view topic : topics) socket.set(zmq::sockopt::subscribe, topic);
  if (!address.server_key.empty()) {
    const KeyPair pair = read_key_file(address.key_file);
    socket.set(zmq::sockopt::curve_serverkey, address.server_key);
    socket.set(zmq::sockopt::curve_publickey, pair.public_key);
    socket.set(zmq::sockopt::curve_secretkey, pair.secret_key);
    state_->public_key = pair.public_key;
  }
  zmq_socket_monitor(socket.handle(), kMonitor,
                     ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                         ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL);
  state_->monitor.connect(kMonitor);

  const std::string path = local_path(address);
  const bool too_long = path.size() >= sizeof(sockaddr_un::sun_path);
  try {
    socket.connect(too_long ? std::string(kIpc) + state_->short_path.emplace(path).name() : address.endpoint);
  } catch (const zmq::error_t& error) {
    throw InputError(std::format("Cannot connect to {}: {}. Write the endpoint like tcp://127.0.0.1:5556.",
                                 address.endpoint, error.what()));
  }
}

// ZeroMQ's thread would wait for ever to report an event to a monitor that has closed.
ClientSocket::~ClientSocket() { zmq_socket_monitor(state_->socket.handle(), nullptr, 0); }

void ClientSocket::send(std::string_view request) { state_->socket.send(zmq::buffer(request)); }

std::vector<std::string> ClientSocket::receive(std::chrono::milliseconds timeout) {
  state_->socket.set(zmq::sockopt::rcvtimeo, static_cast<int>(timeout.count()));
  zmq::multipart_t message;
  try {
    state_->follow_handshakes();
    message.recv(state_->socket);
  } catch (const zmq::error_t& error) {
    if (error.num() != EINTR) throw;
  }
  std::vector<std::string> parts;
  for (const zmq::message_t& part : message) parts.push_back(part.to_string());
  return parts;
}

bool ClientSocket::has_connected() {
  state_->follow_handshakes();
  return state_->handshake == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
}

std::string ClientSocket::explain_silence() {
  const bool connected = has_connected();
  const std::string& endpoint = state_->address.endpoint;
  const bool has_key = !state_->public_key.empty();
  const std::string path = local_path(state_->address);
  if (!path.empty() && access(path.c_str(), W_OK) != 0 && errno == EACCES) {
    return std::format("You may not use {}. Join the daemon's group (usually eitd), and log in again.", path);
  }
  if (state_->handshake == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
    return std::format(
        "The daemon at {} refuses this key. List \"{}\" in its curve.viewers, or to command it in curve.controllers, "
        "and restart it.",
        endpoint, state_->public_key);
  }
  if (state_->handshake != 0 && !connected) {
    return std::format("No daemon answers at {}: the handshake fails. {}", endpoint,
                       has_key ? "Check the port, and that server_key is that daemon's public key."
                               : "Check the port. If that daemon needs keys, set server_key and key_file.");
  }
  return std::format("No daemon answers at {}. Start eitd, or check that its settings and these agree.", endpoint);
}

}  // namespace eit
