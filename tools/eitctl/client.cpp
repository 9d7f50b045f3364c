#include "tools/eitctl/client.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <format>

#include "config/local_sockets.h"
#include "drivers/stream/socket_path.h"
#include "drivers/stream/subscriber.h"
#include "protocol/util/error.h"
#include "protocol/wire/wire_json.h"

namespace eit {
namespace {

/// A command is answered once it is on the disk.
constexpr std::chrono::seconds kBusyTimeout{26};

bool is_remote(const Settings& settings) { return !settings.curve.server_key.empty(); }

bool accepts_connections(const std::filesystem::path& socket_file) {
  const SocketPath path(socket_file);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.name().copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Address address_of(const Settings& settings, std::string endpoint, bool encrypted) {
  constexpr std::string_view kEverywhere = "tcp://*:";
  if (endpoint.starts_with(kEverywhere)) endpoint.replace(0, kEverywhere.size(), "tcp://127.0.0.1:");
  return encrypted ? Address{endpoint, settings.curve.server_key, settings.curve.key_file} : Address{endpoint};
}

}  // namespace

std::optional<Address> request_address(const Settings& settings, Access access) {
  const Publish& publish = settings.publish;
  const bool encrypted = is_encrypted(publish, settings.curve);
  if (access == Access::kView && !publish.request_endpoint.empty() && (is_remote(settings) || !encrypted)) {
    return address_of(settings, publish.request_endpoint, encrypted);
  }
  if (!is_remote(settings)) return Address{"ipc://" + control_socket(settings).string()};
  if (settings.control.endpoint.empty()) return std::nullopt;
  return address_of(settings, settings.control.endpoint, true);
}

Address stream_address(const Settings& settings) {
  const bool encrypted = is_encrypted(settings.publish, settings.curve);
  // The local socket has room when publish.endpoint is full. That endpoint may also be a tunnel to another machine.
  if (!is_remote(settings) && (encrypted || accepts_connections(stream_socket(settings)))) {
    return {"ipc://" + stream_socket(settings).string()};
  }
  return address_of(settings, settings.publish.endpoint, encrypted);
}

nlohmann::json ask(const Settings& settings, Access access, const nlohmann::json& request) {
  const std::string text = dump(request);
  if (text.size() > kMaxRequestBytes) {
    throw InputError(std::format("The request is longer than {} kB. Shorten the text.", kMaxRequestBytes >> 10));
  }
  const std::optional<Address> found = request_address(settings, access);
  if (!found)
    throw InputError("From another machine this needs control.endpoint, in these settings and in the daemon's.");
  const Address& address = *found;
  ClientSocket socket(address, ClientSocket::Kind::kRequest);
  socket.send(text);
  std::vector<std::string> parts = socket.receive(kDaemonTimeout);
  if (parts.empty() && !socket.has_connected()) throw InputError(socket.explain_silence());
  if (parts.empty()) parts = socket.receive(kBusyTimeout);
  if (parts.empty()) {
    throw std::runtime_error(std::format(
        "The daemon at {} took the request, but has not answered. See `eitctl status` before you repeat it.",
        address.endpoint));
  }
  auto reply = nlohmann::json::parse(parts[0], nullptr, /*allow_exceptions=*/false);
  if (!reply.is_object())
    throw InputError(std::format("What answers at {} is no eitd. Check the port.", address.endpoint));
  if (reply.contains("error")) throw InputError(reply["error"].get<std::string>());
  return reply;
}

}  // namespace eit
