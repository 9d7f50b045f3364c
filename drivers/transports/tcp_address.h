#pragma once

#include <netdb.h>

#include <memory>
#include <string>

namespace eit {

struct TcpAddress {
  std::string host;  ///< A name or a number; IPv6 without its brackets.
  int port = 0;
};

/// Splits tcp://HOST:PORT. Throws InputError, naming `setting`, if it has another form.
TcpAddress parse_tcp_address(const std::string& url, const std::string& setting);

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

/// The socket addresses of a host. Throws LinkError if it has none.
AddressList resolve(const TcpAddress& address);

}  // namespace eit
