#include "tools/emulator/port.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <optional>

#include "drivers/transports/tcp_address.h"
#include "drivers/transports/transport.h"
#include "protocol/util/descriptor.h"
#include "protocol/util/error.h"

namespace eit::emulator {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::uint8_t>;

pollfd awaiting(const Descriptor& descriptor, bool writing) {
  return {descriptor.get(), static_cast<short>(POLLIN | (writing ? POLLOUT : 0)), 0};
}

/// Nothing if the other end has gone.
std::optional<Bytes> read_some(const Descriptor& from) {
  std::array<std::uint8_t, 1024> buffer{};
  const ssize_t count = ::read(from.get(), buffer.data(), buffer.size());
  if (count > 0) return Bytes(buffer.begin(), buffer.begin() + count);
  if (count < 0 && errno == EAGAIN) return Bytes{};
  return std::nullopt;
}

void write_some(const Descriptor& to, Bytes& bytes) {
  const ssize_t count = ::write(to.get(), bytes.data(), bytes.size());
  if (count > 0) bytes.erase(bytes.begin(), bytes.begin() + count);
}

class TcpPort final : public Port {
 public:
  explicit TcpPort(const std::string& url) {
    const AddressList addresses = resolve(parse_tcp_address(url, "--listen"));
    listener_ = Descriptor(::socket(addresses->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int on = 1;
    setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    sockaddr_in6 bound{};  // The port has the same place in both families.
    socklen_t size = sizeof bound;
    if (::bind(listener_.get(), addresses->ai_addr, addresses->ai_addrlen) != 0 || ::listen(listener_.get(), 4) != 0 ||
        getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
      throw InputError(
          std::format("Cannot listen at {}: {}. Give --listen a free port of this machine.", url, os_error()));
    }
    address_ = std::format("{}:{}", url.substr(0, url.rfind(':')), ntohs(bound.sin6_port));
  }

  [[nodiscard]] std::string address() const override { return address_; }

  [[nodiscard]] std::vector<pollfd> awaited(bool writing) const override {
    return {awaiting(listener_, false), awaiting(client_, writing)};
  }

  Bytes read() override {
    if (client_) {
      const auto bytes = read_some(client_);
      if (!bytes) client_ = Descriptor();
      if (bytes && !bytes->empty()) return *bytes;
    }
    if (listener_.wait(POLLIN, {}) != 0) {
      Descriptor caller(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!client_) client_ = std::move(caller);  // A second client is turned away.
    }
    return {};
  }

  void write(Bytes& bytes) override {
    if (client_) return write_some(client_, bytes);
    bytes.clear();
  }

  [[nodiscard]] bool attended() const override { return static_cast<bool>(client_); }

 private:
  Descriptor listener_;
  Descriptor client_;
  std::string address_;
};

class PtyPort final : public Port {
 public:
  PtyPort(fs::path link, bool stable_names)
      : link_(std::move(link)), master_(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
    // A link to a closed terminal is left by an emulator that was killed. Its number may be given to us again.
    const bool opened = master_ && unlockpt(master_.get()) == 0;
    if (!opened) throw InputError(std::format("Cannot open a pseudo-terminal: {}. Use tcp:// instead.", os_error()));
    const fs::path terminal = ptsname(master_.get());
    std::error_code error;
    const fs::path old_target = fs::read_symlink(link_, error);
    if (old_target == terminal || (old_target.parent_path() == terminal.parent_path() && !fs::exists(old_target))) {
      fs::remove(link_, error);
    }

    // Held open, so that the terminal outlives each client, as a unit's port does.
    slave_ = Descriptor(::open(terminal.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    termios mode{};
    tcgetattr(slave_.get(), &mode);
    cfmakeraw(&mode);
    tcsetattr(slave_.get(), TCSANOW, &mode);
    fs::create_symlink(terminal, link_, error);
    if (error) {
      throw InputError(std::format("Cannot create the link {}: {}. Give --listen a new name in a writable folder.",
                                   link_.string(), error.message()));
    }
    if (!stable_names) return;
    for (const char* folder : {"serial/by-id", "serial/by-path"}) {
      const fs::path& alias = aliases_.emplace_back(link_.parent_path() / folder / std::format("eitlab-{}", getpid()));
      fs::create_directories(alias.parent_path());
      fs::create_symlink("../.." / link_.filename(), alias);
    }
  }

  ~PtyPort() override {
    for (const fs::path& alias : aliases_) ::unlink(alias.c_str());
    ::unlink(link_.c_str());
  }

  [[nodiscard]] std::string address() const override { return link_; }
  [[nodiscard]] std::vector<pollfd> awaited(bool writing) const override { return {awaiting(master_, writing)}; }
  Bytes read() override { return read_some(master_).value_or(Bytes{}); }

  void write(Bytes& bytes) override {
    write_some(master_, bytes);
    // A real port drops its exclusive mode when a killed client's handle closes. Ours cannot, being held open.
    if (!bytes.empty()) ioctl(slave_.get(), TIOCNXCL);
  }

  void obstruct(bool locked, bool denied) override {
    flock(slave_.get(), locked ? LOCK_EX | LOCK_NB : LOCK_UN);
    fchmod(slave_.get(), denied ? 0 : S_IRUSR | S_IWUSR);
  }

 private:
  fs::path link_;
  std::vector<fs::path> aliases_;
  Descriptor master_;
  Descriptor slave_;
};

}  // namespace

std::unique_ptr<Port> listen_at(const std::string& where, bool stable_names) {
  if (where.starts_with("pty:")) return std::make_unique<PtyPort>(where.substr(4), stable_names);
  if (!where.starts_with("tcp://")) {
    throw InputError(std::format("--listen is \"{}\". Write it as tcp://HOST:PORT or pty:LINK.", where));
  }
  try {
    return std::make_unique<TcpPort>(where);
  } catch (const LinkError& error) {
    throw InputError(error.what());
  }
}

}  // namespace eit::emulator
