#include "daemon/remote/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <format>

#include "drivers/stream/socket_path.h"
#include "drivers/transports/tcp_address.h"
#include "drivers/transports/transport.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

constexpr int kType = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr int kBacklog = 64;
constexpr int kProbeS = 10;
constexpr int kDeadAfterMs = 30'000;

bool is_loopback(const addrinfo& address) {
  if (address.ai_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(address.ai_addr)->sin6_addr);
  }
  return ntohl(reinterpret_cast<const sockaddr_in*>(address.ai_addr)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

AddressList find_address(const std::string& endpoint, const std::string& setting) {
  TcpAddress address = parse_tcp_address(endpoint, setting);
  if (address.port == 0) {
    throw InputError(std::format("{} has port 0, which no client could find. Choose one, such as 5556.", setting));
  }
  if (address.host == "*") address.host = "0.0.0.0";
  if (address.host == "localhost") address.host = "127.0.0.1";
  // A name may stand for other addresses tomorrow, or for none while the network is starting.
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found) != 0) {
    throw InputError(
        std::format("{} is {}, but the daemon needs a number: 127.0.0.1, or for other machines one of this machine's "
                    "addresses or *.",
                    setting, endpoint));
  }
  return {found, freeaddrinfo};
}

Descriptor listen_locally(const std::filesystem::path& file) {
  const SocketPath path(file);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.name().copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(address.sun_path);
  Descriptor socket(::socket(AF_UNIX, kType, 0));
  // Nobody can connect before `listen`, whatever mode the umask gave it.
  if (bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(address.sun_path, 0660) != 0 || listen(socket.get(), kBacklog) != 0) {
    throw InputError(
        std::format("Cannot make the socket {}: {}. Choose a directory on a local disk that this user owns.",
                    file.string(), os_error()));
  }
  return socket;
}

}  // namespace

Listener::Listener(const std::filesystem::path& file) : socket_(listen_locally(file)), watch_(file) {}

Descriptor Listener::accept_connection() const {
  return Descriptor(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

void Listener::restore_file() {
  const auto now = std::chrono::steady_clock::now();
  if (!watch_ || now < next_check_) return;
  next_check_ = now + std::chrono::seconds(1);
  // A file that has replaced it may be another daemon's socket.
  const std::filesystem::path file = watch_->get_path();
  std::error_code error;
  if (!watch_->is_lost() || std::filesystem::is_socket(file, error)) return;
  try {
    socket_ = listen_locally(file);
  } catch (const InputError&) {
    return;  // Its directory may be yet to be recreated.
  }
  watch_.emplace(file);
  spdlog::warn("The socket {} was deleted, and has been made again.", file.string());
}

Listener listen_ipc(const std::string& endpoint) {
  const std::string name = endpoint.substr(std::string_view("ipc://").size());
  if (!name.starts_with('@')) return Listener(std::filesystem::absolute(name));
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1, 1);
  Descriptor socket(::socket(AF_UNIX, kType, 0));
  if (bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + 1 + length) !=
          0 ||
      listen(socket.get(), kBacklog) != 0) {
    throw InputError(std::format("Cannot listen at {}: {}. Change publish.endpoint.", endpoint, os_error()));
  }
  return Listener(std::move(socket));
}

Descriptor listen_tcp(const std::string& endpoint, const std::string& setting, bool may_be_remote) {
  const AddressList address = find_address(endpoint, setting);
  if (!may_be_remote && !is_loopback(*address)) {
    throw InputError(std::format(
        "{} is {}, which other machines could read. List the clients' keys in a `curve` section (see `eitctl keygen`), "
        "or set publish.trusted_network to true, or use 127.0.0.1.",
        setting, endpoint));
  }
  Descriptor socket(::socket(address->ai_family, kType, 0));
  // Connections inherit these.
  const auto set = [&](int level, int option, int value) {
    setsockopt(socket.get(), level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_REUSEADDR, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, kProbeS);
  set(IPPROTO_TCP, TCP_KEEPINTVL, kProbeS);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, kDeadAfterMs);
  if (bind(socket.get(), address->ai_addr, address->ai_addrlen) != 0 || listen(socket.get(), kBacklog) != 0) {
    const int error = errno;
    throw InputError(
        std::format("Cannot listen at {}: {}. {} {}.", endpoint, os_error(error),
                    error == EADDRINUSE ? "Stop the eitd or other program that has it, or change" : "Change", setting));
  }
  return socket;
}

}  // namespace eit
