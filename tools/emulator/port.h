#pragma once

#include <poll.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace eit::emulator {

/// The instrument's end of a link, with at most one client. No call blocks.
class Port {
 public:
  virtual ~Port() = default;

  /// What a client gives as `source.port`.
  [[nodiscard]] virtual std::string address() const = 0;

  /// What to wait for before calling `read` and `write` again.
  [[nodiscard]] virtual std::vector<pollfd> awaited(bool writing) const = 0;

  /// The bytes that have arrived. Also lets clients come and go.
  virtual std::vector<std::uint8_t> read() = 0;

  /// Erases from the front of `bytes` what it sends, or discards.
  virtual void write(std::vector<std::uint8_t>& bytes) = 0;

  /// False if `write` would discard.
  [[nodiscard]] virtual bool attended() const { return true; }

  /// Makes a serial port look locked by another program, or closed to all users, or neither.
  virtual void obstruct(bool /*locked*/, bool /*denied*/) {}
};

/// Listens at tcp://HOST:PORT, where port 0 is any free one, or at pty:LINK, a pseudo-terminal behind a symbolic link.
/// With `stable_names`, serial/by-id and serial/by-path beside LINK lead there too, as udev has it for a USB device.
/// Throws InputError if it cannot.
std::unique_ptr<Port> listen_at(const std::string& where, bool stable_names = false);

}  // namespace eit::emulator
