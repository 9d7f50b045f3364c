#include "daemon/web/connections.h"

#include <netdb.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <list>
#include <thread>

namespace eit::web {
namespace {

using namespace std::chrono_literals;
using Clock = Connection::Clock;

constexpr std::size_t kMaxConnections = 128;
constexpr std::size_t kReadBytes = 16 << 10;
constexpr std::size_t kWriteBytes = 64 << 10;
constexpr auto kSweepPeriod = 200ms;

/// Far above any request that is answered, so that a client can finish sending, and then read why it is refused.
constexpr std::size_t kMaxBytesRead = 4 << 20;

struct Client {
  Client(Descriptor socket, SSL_CTX* tls, const std::function<void(Connection&)>& converse)
      : connection(std::move(socket), tls), thread([this, &converse] {
          try {
            converse(connection);
          } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): one client must not end the daemon.
          }
          connection.cut();
          done = true;
        }) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { connection.cut(); }

  Connection connection;
  std::atomic<bool> done = false;
  std::jthread thread;
};

}  // namespace

Connection::Connection(Descriptor socket, SSL_CTX* tls)
    : socket_(std::move(socket)), bio_(BIO_new_socket(socket_.get(), BIO_NOCLOSE), BIO_free_all) {
  if (!bio_) throw std::bad_alloc();
  if (tls == nullptr) return;
  BIO* secure = BIO_new_ssl(tls, /*client=*/0);
  if (secure == nullptr) throw std::bad_alloc();
  bio_.reset(BIO_push(secure, bio_.release()));
}

void Connection::expect_request() {
  request_deadline_ = Clock::now() + kPatience;
  request_bytes_ = 0;
}

long Connection::read(std::span<char> into) {
  if (taken_ == received_.size()) {
    if (request_bytes_ > kMaxBytesRead || Clock::now() > request_deadline_) return -1;
    received_.resize(kReadBytes);
    deadline_ = request_deadline_;
    received_.resize(std::max(BIO_read(bio_.get(), received_.data(), kReadBytes), 0));
    deadline_ = Clock::time_point::max();
    request_bytes_ += received_.size();
    taken_ = 0;
    // httplib would take the part of a line before a clean end for a whole one.
    if (received_.empty()) return -1;
  }
  const std::size_t count = received_.copy(into.data(), into.size(), taken_);
  taken_ += count;
  return static_cast<long>(count);
}

long Connection::write(std::span<const char> bytes) {
  deadline_ = Clock::now() + kPatience;
  const int count = BIO_write(bio_.get(), bytes.data(), static_cast<int>(std::min(bytes.size(), kWriteBytes)));
  deadline_ = Clock::time_point::max();
  return count > 0 ? count : -1;
}

std::string Connection::local_host() const {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  getsockname(socket(), address, &size);
  getnameinfo(address, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  const std::string_view text = host.data();
  constexpr std::string_view kMapped = "::ffff:";
  return std::string(text.substr(text.starts_with(kMapped) ? kMapped.size() : 0));
}

void Connection::cut() { ::shutdown(socket(), SHUT_RDWR); }

void serve_connections(const Descriptor& listener, SSL_CTX* tls, const std::function<void(Connection&)>& converse,
                       const std::stop_token& stop) {
  const auto deadline = [](const Client& client) { return client.connection.deadline(); };
  std::list<Client> clients;
  while (!stop.stop_requested()) {
    const bool called = listener.wait(POLLIN, kSweepPeriod) != 0;
    const auto now = Clock::now();
    clients.remove_if([&](const Client& client) { return client.done.load(); });
    for (Client& client : clients) {
      if (deadline(client) < now) client.connection.cut();
    }
    if (!called) continue;

    Descriptor socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {
      std::this_thread::sleep_for(10ms);  // Out of descriptors, it would otherwise spin.
      continue;
    }
    if (clients.size() >= kMaxConnections) {
      const auto slowest = std::ranges::min_element(clients, {}, deadline);
      if (deadline(*slowest) == Clock::time_point::max()) continue;
      clients.erase(slowest);
    }
    try {
      clients.emplace_back(std::move(socket), tls, converse);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): out of threads, this client is turned away.
    }
  }
  for (Client& client : clients) client.connection.cut();
}

}  // namespace eit::web
