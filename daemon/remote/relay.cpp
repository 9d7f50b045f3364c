#include "daemon/remote/relay.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <format>
#include <random>

namespace eit {
namespace {

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

bool fill_buffer(std::string& buffer, const Descriptor& source) {
  std::array<char, 32 << 10> bytes;
  const ssize_t count = recv(source.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count > 0) buffer.assign(bytes.data(), count);
  return count > 0 || (count < 0 && would_block());
}

bool drain_buffer(std::string& buffer, const Descriptor& destination) {
  if (buffer.empty()) return true;
  const ssize_t count = send(destination.get(), buffer.data(), buffer.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count > 0) buffer.erase(0, count);
  return count >= 0 || would_block();
}

std::string bind_private_address(zmq::socket_t& socket) {
  const pid_t self = getpid();
  if (zmq_setsockopt(socket.handle(), ZMQ_IPC_FILTER_PID, &self, sizeof self) != 0) throw zmq::error_t();
  std::random_device random;
  std::string name = std::format("eitd-{:08x}{:08x}", random(), random());
  socket.bind("ipc://@" + name);
  return name;
}

Descriptor connect_private_address(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path + 1, name.size());
  Descriptor connection(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address),
              offsetof(sockaddr_un, sun_path) + 1 + name.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "connect");
  }
  return connection;
}

}  // namespace eit
