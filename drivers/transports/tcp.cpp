#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <format>

#include "drivers/transports/transport.h"
#include "protocol/util/descriptor.h"

namespace eit {
namespace {

/// Bounds both connecting and sending.
constexpr timeval kSendTimeout{.tv_sec = 1, .tv_usec = 500'000};

Descriptor connect_to(const addrinfo& addresses, const std::string& url) {
  int error = 0;
  for (const addrinfo* address = &addresses; address != nullptr; address = address->ai_next) {
    Descriptor socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kSendTimeout, sizeof kSendTimeout);
    if (::connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0) return socket;
    error = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  throw LinkError(std::format(
      "Cannot connect to {}: {}. Check that the instrument is on, and that source.port is its address and port.", url,
      os_error(error)));
}

class Tcp final : public Transport {
 public:
  Tcp(const addrinfo& addresses, const std::string& url) : url_(url), socket_(connect_to(addresses, url)) {}

  std::size_t read(std::span<std::uint8_t> into, std::chrono::milliseconds timeout) override {
    if (socket_.wait(POLLIN, timeout) == 0) return 0;
    const ssize_t count = ::recv(socket_.get(), into.data(), into.size(), MSG_DONTWAIT);
    if (count > 0) return count;
    if (count < 0 && errno == EAGAIN) return 0;
    throw lost();
  }

  void write(std::span<const std::uint8_t> bytes) override {
    if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) throw lost();
  }

 private:
  [[nodiscard]] LinkError lost() const {
    return LinkError(std::format(
        "The connection to {} was closed. Check the instrument's power and cable, and that no other program uses it.",
        url_));
  }

  std::string url_;
  Descriptor socket_;
};

}  // namespace

std::unique_ptr<Transport> open_tcp(const addrinfo& addresses, const std::string& url) {
  return std::make_unique<Tcp>(addresses, url);
}

}  // namespace eit
