#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

struct addrinfo;

namespace eit {

/// The instrument is missing, locked, unplugged or silent. The text gives the cause and the remedy. Worth retrying.
class LinkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A byte stream to an instrument. One thread at a time may call. Both calls throw LinkError once the link is gone.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Returns as soon as there are bytes, with their number, or with 0 after `timeout`.
  virtual std::size_t read(std::span<std::uint8_t> into, std::chrono::milliseconds timeout) = 0;

  /// Sends the bytes in one piece.
  virtual void write(std::span<const std::uint8_t> bytes) = 0;
};

/// Opens a serial port, 8N1, and locks it against other programs. Follows symbolic links. Throws LinkError.
std::unique_ptr<Transport> open_serial(const std::string& path);

/// Connects to the first of a list of addresses that answers. `url` is for messages. Throws LinkError.
std::unique_ptr<Transport> open_tcp(const addrinfo& addresses, const std::string& url);

}  // namespace eit
