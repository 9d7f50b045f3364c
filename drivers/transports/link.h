#pragma once

#include <memory>
#include <string>

#include "drivers/transports/transport.h"

namespace eit {

/// The way to one instrument, which may come and go. One thread at a time may call.
class Link {
 public:
  virtual ~Link() = default;

  /// Opens it afresh. Throws LinkError, or InputError for a malformed address.
  virtual std::unique_ptr<Transport> open() = 0;

  /// Says that what `open` last reached has proved to be the instrument.
  virtual void recognised() {}
};

/// The link that `source.port` names. From its first `open` until it is destroyed, no other on this machine opens that
/// port. Once a USB device is recognised, it is followed to whatever name it returns under, and no other is opened.
std::unique_ptr<Link> make_link(const std::string& port);

}  // namespace eit
