#include <fcntl.h>
#include <libserialport.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include <filesystem>
#include <format>

#include "drivers/transports/transport.h"
#include "protocol/util/descriptor.h"

namespace eit {
namespace {

constexpr int kBaud = 115200;
constexpr unsigned kWriteTimeoutMs = 500;

LinkError cannot_open(const std::string& path, int error) {
  const char* remedy = "Check that source.port names the instrument's serial port, such as /dev/ttyACM0.";
  if (error == ENOENT || error == ENODEV || error == ENXIO) {
    remedy =
        "Plug the instrument in and switch it on, or correct source.port; a name under /dev/serial/by-id stays the "
        "same when it is replugged. A network address is written tcp://HOST:PORT.";
  } else if (error == EACCES || error == EPERM) {
    remedy = "Give this user read and write access, usually by joining the group dialout and logging in again.";
  } else if (error == EBUSY) {
    remedy = "Another program holds it: close that program.";
  }
  return LinkError(std::format("Cannot open the serial port {}: {}. {}", path, os_error(error), remedy));
}

/// libserialport takes no lock, and changes a port's settings as it opens it. So lock first, on a handle of our own.
Descriptor open_locked(const std::string& path) {
  Descriptor handle(::open(path.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  if (!handle) throw cannot_open(path, errno);
  if (isatty(handle.get()) == 0) throw cannot_open(path, ENOTTY);
  if (flock(handle.get(), LOCK_EX | LOCK_NB) != 0) throw cannot_open(path, errno == EWOULDBLOCK ? EBUSY : errno);
  return handle;
}

void close_port(sp_port* port) {
  sp_close(port);
  sp_free_port(port);
}

class Serial final : public Transport {
 public:
  explicit Serial(const std::string& path) : path_(path), handle_(open_locked(path)) {
    // libserialport refuses symbolic links.
    std::error_code error;
    const std::filesystem::path device = std::filesystem::canonical(path, error);
    if (error) throw cannot_open(path, error.value());
    sp_port* port = nullptr;
    if (sp_get_port_by_name(device.c_str(), &port) != SP_OK) {
      throw LinkError(std::format(
          "{} is a terminal, but not a serial port. Set source.port to the instrument's, or to tcp://HOST:PORT.",
          path));
    }
    port_.reset(port);
    if (sp_open(port, SP_MODE_READ_WRITE) != SP_OK || sp_set_baudrate(port, kBaud) != SP_OK ||
        sp_set_bits(port, 8) != SP_OK || sp_set_parity(port, SP_PARITY_NONE) != SP_OK ||
        sp_set_stopbits(port, 1) != SP_OK || sp_set_flowcontrol(port, SP_FLOWCONTROL_NONE) != SP_OK) {
      throw cannot_open(path, sp_last_error_code());
    }
    ioctl(handle_.get(), TIOCEXCL);  // Keeps out programs that do not ask for the lock.
  }

  ~Serial() override { ioctl(handle_.get(), TIOCNXCL); }

  std::size_t read(std::span<std::uint8_t> into, std::chrono::milliseconds timeout) override {
    // After a hang-up libserialport's blocking reads spin, and look like time-outs. poll tells the two apart.
    const int events = handle_.wait(POLLIN, timeout);
    if (events == 0) return 0;
    if ((events & (POLLHUP | POLLERR)) != 0) throw unplugged();
    const int count = sp_nonblocking_read(port_.get(), into.data(), into.size());
    if (count < 0) throw unplugged();
    return count;
  }

  void write(std::span<const std::uint8_t> bytes) override {
    if (sp_blocking_write(port_.get(), bytes.data(), bytes.size(), kWriteTimeoutMs) != std::ssize(bytes)) {
      throw unplugged();
    }
  }

 private:
  [[nodiscard]] LinkError unplugged() const {
    return LinkError(std::format("The serial port {} was unplugged. Check the instrument's cable and power.", path_));
  }

  std::string path_;
  Descriptor handle_;
  std::unique_ptr<sp_port, void (*)(sp_port*)> port_{nullptr, close_port};
};

}  // namespace

std::unique_ptr<Transport> open_serial(const std::string& path) { return std::make_unique<Serial>(path); }

}  // namespace eit
