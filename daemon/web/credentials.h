#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "config/web_section.h"
#include "protocol/wire/request.h"

namespace eit::web {

/// The server's certificate and tokens. Any thread may call.
class Credentials {
 public:
  /// Reads their files. Throws InputError.
  explicit Credentials(const Web& web);

  /// Null without TLS.
  [[nodiscard]] SSL_CTX* tls() const { return tls_.get(); }

  /// Whether a Host header names this server: loopback, `local_host`, or what the certificate lists. Any other name
  /// may be another site's, pointed at this address. The port is free, for tunnels.
  [[nodiscard]] bool is_own_host(std::string_view header, const std::string& local_host) const;

  [[nodiscard]] bool has_tokens() const { return !token_.empty() || !view_token_.empty(); }

  /// What an Authorization header allows.
  [[nodiscard]] std::optional<Access> access(std::string_view header) const;

 private:
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> tls_;
  std::string token_;
  std::string view_token_;
};

}  // namespace eit::web
