#pragma once

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace eit {

/// Owns a file descriptor. Empty if it is negative.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

  /// Waits for poll's `events`, and returns those that occurred: none after `timeout`.
  [[nodiscard]] int wait(short events, std::chrono::milliseconds timeout) const {
    pollfd request{fd_, events, 0};
    while (::poll(&request, 1, static_cast<int>(timeout.count())) < 0 && errno == EINTR) {
    }
    return request.revents;
  }

 private:
  int fd_;
};

/// False, with errno set, if not all could be written.
inline bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

/// The system's words for an error number.
inline std::string os_error(int number = errno) { return std::generic_category().message(number); }

}  // namespace eit
