#pragma once

// httplib's own listener limits only the time between two bytes, and waits for its clients when it stops. These
// connections carry its requests instead.

#include <openssl/types.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "protocol/util/descriptor.h"

namespace eit::web {

/// How long a client may take over a whole request, and over each 64 kB of a reply.
inline constexpr std::chrono::seconds kPatience{10};

/// One client's bytes. One thread reads and writes; any may call `deadline` and `cut`.
class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  /// Without `tls` the bytes go as they are.
  Connection(Descriptor socket, SSL_CTX* tls);

  /// Starts the time and the count of bytes of the next request.
  void expect_request();

  /// These wait, and return how many bytes they moved: none, or a negative number, once the connection is lost.
  long read(std::span<char> into);
  long write(std::span<const char> bytes);

  [[nodiscard]] int socket() const { return socket_.get(); }

  /// This machine's address that the client reached, in numbers.
  [[nodiscard]] std::string local_host() const;

  /// When to give up the present wait for the client; the end of time if there is none.
  [[nodiscard]] Clock::time_point deadline() const { return deadline_; }

  /// Ends every wait.
  void cut();

 private:
  Descriptor socket_;
  std::unique_ptr<BIO, void (*)(BIO*)> bio_;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  Clock::time_point request_deadline_;
  std::size_t request_bytes_ = 0;
  std::string received_;
  std::size_t taken_ = 0;
};

/// Runs `converse` for each client of `listener`, on a thread of its own. When there are too many, the one that has
/// kept us waiting longest makes room. On `stop` it cuts them all, and returns.
void serve_connections(const Descriptor& listener, SSL_CTX* tls, const std::function<void(Connection&)>& converse,
                       const std::stop_token& stop);

}  // namespace eit::web
