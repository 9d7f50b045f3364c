#include "drivers/transports/tcp_address.h"

#include <format>
#include <string_view>

#include "drivers/transports/transport.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {

TcpAddress parse_tcp_address(const std::string& url, const std::string& setting) {
  constexpr std::string_view kScheme = "tcp://";
  const std::size_t colon = url.rfind(':');
  if (url.starts_with(kScheme) && colon > kScheme.size()) {
    std::string host = url.substr(kScheme.size(), colon - kScheme.size());
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    std::uint16_t port = 0;
    if (parse_number(std::string_view(url).substr(colon + 1), port)) return {host, port};
  }
  throw InputError(std::format("{} is \"{}\". Write it as tcp://HOST:PORT, with a port up to 65535.", setting, url));
}

AddressList resolve(const TcpAddress& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    throw LinkError(std::format("Cannot find the host \"{}\": {}. Check its name, or give its IP address.",
                                address.host, gai_strerror(error)));
  }
  return {found, freeaddrinfo};
}

}  // namespace eit
