#include "config/web_section.h"

#include <arpa/inet.h>

#include <format>

#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

constexpr Range kPorts{1, 65535};

/// A bare port may be written without quotes.
std::string listen_text(const Section& section) {
  try {
    return std::to_string(section.integer("listen", kPorts));
  } catch (const InputError&) {
    return section.text("listen");
  }
}

void read_listen(const Section& section, Web& web) {
  const std::string typed = listen_text(section);
  const std::string lower = lower_case(typed);
  if (lower.starts_with("https://") && !web.tls()) {
    section.fail("listen", "begins with https, so web.certificate_file and web.key_file must be set.");
  }
  std::string_view rest = lower;
  for (const std::string_view scheme : {"http://", "https://", "tcp://"}) {
    if (rest.starts_with(scheme)) rest.remove_prefix(scheme.size());
  }
  if (rest.ends_with('/')) rest.remove_suffix(1);

  const std::size_t colon = rest.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : rest.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!parse_number(rest.substr(colon + 1), web.port) || web.port < kPorts.low || web.port > kPorts.high ||
      host.find_first_of(bracketed ? "/ " : "/ :") != std::string_view::npos) {
    section.fail("listen", std::format(R"(is "{}", but must be like "127.0.0.1:8080", with a port from 1 to 65535.)",
                                       typed.substr(0, 100)));
  }
  web.host = host.empty() || host == "localhost" ? "127.0.0.1" : host == "*" ? "0.0.0.0" : host;
}

}  // namespace

std::string Web::authority() const {
  return host.contains(':') ? std::format("[{}]:{}", host, port) : std::format("{}:{}", host, port);
}

bool is_loopback_host(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  return host == "localhost" ||
         (inet_pton(AF_INET, host.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
         (inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

Web read_web(const Section& section) {
  section.allow({"listen", "certificate_file", "key_file", "token_file", "view_token_file"});
  const auto path = [&](std::string_view key) { return section.has(key) ? section.path(key) : ""; };
  Web web{.certificate_file = path("certificate_file"),
          .key_file = path("key_file"),
          .token_file = path("token_file"),
          .view_token_file = path("view_token_file")};
  if (web.certificate_file.empty() != web.key_file.empty()) {
    section.fail(web.tls() ? "key_file" : "certificate_file", "is missing. TLS needs a certificate and its key.");
  }
  read_listen(section, web);
  if (!is_loopback_host(web.host) && (!web.tls() || (web.token_file.empty() && web.view_token_file.empty()))) {
    section.fail("listen",
                 std::format("is {}, which other machines can reach. That needs TLS (certificate_file and key_file) "
                             "and a token (token_file or view_token_file). Or use 127.0.0.1:{}.",
                             web.authority(), web.port));
  }
  return web;
}

}  // namespace eit
