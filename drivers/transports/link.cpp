#include "drivers/transports/link.h"

#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <map>

#include "drivers/transports/serial_ports.h"
#include "drivers/transports/tcp_address.h"
#include "protocol/util/descriptor.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

/// Names that only one holder on the machine can have. They are abstract sockets: these work across users and
/// sandboxes, need no file, and go when their process does.
class Claims {
 public:
  void take(const std::string& name, const std::string& port) {
    if (held_.contains(name)) return;
    sockaddr_un address{.sun_family = AF_UNIX};
    std::format_to_n(address.sun_path + 1, sizeof address.sun_path - 1, "eitd:{:x}:{}", std::hash<std::string>{}(name),
                     name);
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (!socket || ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      const int error = errno;
      held_.clear();  // Or two daemons could each keep a part of what both need.
      throw LinkError(std::format("Cannot use the port {}: {}.{}", port, os_error(error == EADDRINUSE ? EBUSY : error),
                                  error == EADDRINUSE ? " Another program holds it: an eitd on this machine. Stop that "
                                                        "one, or correct source.port."
                                                      : ""));
    }
    held_.emplace(name, std::move(socket));
  }

 private:
  std::map<std::string, Descriptor> held_;
};

class TcpLink final : public Link {
 public:
  explicit TcpLink(std::string url) : url_(std::move(url)) {}

  std::unique_ptr<Transport> open() override {
    const TcpAddress named = parse_tcp_address(url_, "source.port");
    const AddressList addresses = resolve(named);
    // By number, since a host has many names.
    for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
      std::array<char, NI_MAXHOST> host{};
      getnameinfo(address->ai_addr, address->ai_addrlen, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
      claims_.take(std::format("{}:{}", host.data(), named.port), url_);
    }
    return open_tcp(*addresses, url_);
  }

 private:
  std::string url_;
  Claims claims_;
};

class SerialLink final : public Link {
 public:
  explicit SerialLink(const std::string& path) : named_(path), dev_(fs::absolute(named_).parent_path()) {}

  std::unique_ptr<Transport> open() override {
    claims_.take(fs::absolute(named_).lexically_normal(), named_);
    opened_ = locate();
    return open_serial(opened_);
  }

  void recognised() override {
    if (opened_ != named_) {
      spdlog::warn("The instrument is no longer at {}. So that a restart finds it too, set source.port to {}.",
                   named_.string(), names_.by_id.string());
    }
    if (!names_.by_id.empty() && !same_device(opened_, names_.by_id)) return;
    names_ = stable_names(opened_, dev_);
    // Devices without a serial number of their own share their name under by-id.
    const std::vector<SerialPort> ports = list_serial_ports();
    const auto self =
        std::ranges::find_if(ports, [&](const SerialPort& port) { return same_device(port.path, opened_); });
    unique_ = self != ports.end() && !self->usb_serial.empty() &&
              std::ranges::count(ports, self->usb_serial, &SerialPort::usb_serial) == 1;
  }

 private:
  [[nodiscard]] fs::path locate() const {
    if (names_.by_id.empty() || same_device(named_, names_.by_id)) return named_;
    if (same_device(names_.by_id, unique_ ? names_.by_id : names_.by_path)) return names_.by_id;
    std::error_code ignored;
    // A twin that was plugged in later has taken the shared link.
    if (!unique_ && fs::exists(names_.by_id, ignored) && same_device(named_, names_.by_path)) return named_;
    if (!fs::exists(named_, ignored)) return named_;  // Opening it says what to do.
    throw LinkError(
        std::format("{} is now another device than the instrument, {}, and is left alone. Plug the instrument into the "
                    "socket that it was in, or restart the daemon to use this device.",
                    named_.string(), names_.by_id.filename().string()));
  }

  fs::path named_;
  fs::path dev_;
  fs::path opened_;
  StableNames names_;
  bool unique_ = false;
  Claims claims_;
};

}  // namespace

std::unique_ptr<Link> make_link(const std::string& port) {
  if (port.starts_with("tcp://")) return std::make_unique<TcpLink>(port);
  return std::make_unique<SerialLink>(port);
}

}  // namespace eit
