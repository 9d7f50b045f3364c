#include "daemon/web/credentials.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <strings.h>

#include <algorithm>
#include <format>

#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit::web {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kShortestToken = 16;
constexpr std::size_t kLongestToken = 1000;
constexpr std::size_t kMaxFileBytes = 1 << 20;

void require_private(const fs::path& file, std::string_view key) {
  checked_file_size(file, kMaxFileBytes);
  if ((fs::status(file).permissions() & (fs::perms::others_read | fs::perms::others_write)) != fs::perms::none) {
    throw InputError(
        std::format("web.{} is open to every user of this machine. Run: chmod o-rw {}", key, file.string()));
  }
}

std::string read_token(const fs::path& file, std::string_view key) {
  if (file.empty()) return "";
  require_private(file, key);
  constexpr std::string_view kSpace = " \t\r\n";
  std::string token = read_text(file, kMaxFileBytes);
  token.erase(token.find_last_not_of(kSpace) + 1).erase(0, token.find_first_not_of(kSpace));
  if (token.size() < kShortestToken || token.size() > kLongestToken ||
      !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    throw InputError(
        std::format("web.{}: {} must hold one word of {} to {} ASCII characters. Make one with: openssl rand -hex 16",
                    key, file.string(), kShortestToken, kLongestToken));
  }
  return token;
}

/// The time taken does not tell how much of it was right.
bool matches(std::string_view offered, const std::string& token) {
  return !token.empty() && offered.size() == token.size() &&
         CRYPTO_memcmp(offered.data(), token.data(), token.size()) == 0;
}

}  // namespace

Credentials::Credentials(const Web& web)
    : tls_(nullptr, SSL_CTX_free),
      token_(read_token(web.token_file, "token_file")),
      view_token_(read_token(web.view_token_file, "view_token_file")) {
  if (!token_.empty() && token_ == view_token_) {
    throw InputError("web.token_file and web.view_token_file hold the same token. Give each its own.");
  }
  if (!web.tls()) return;
  checked_file_size(web.certificate_file, kMaxFileBytes);
  require_private(web.key_file, "key_file");
  tls_.reset(SSL_CTX_new(TLS_server_method()));
  SSL_CTX_set_min_proto_version(tls(), TLS1_2_VERSION);
  // A key with a passphrase must fail, not ask at the terminal.
  SSL_CTX_set_default_passwd_cb(tls(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(tls(), web.certificate_file.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(tls(), web.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls()) != 1) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    throw InputError(
        std::format("Cannot use {} and {} for TLS: {}. web.certificate_file and web.key_file must be a certificate and "
                    "its key, in PEM, without a passphrase, and readable by this user.",
                    web.certificate_file.string(), web.key_file.string(), reason == nullptr ? "unreadable" : reason));
  }
}

bool Credentials::is_own_host(std::string_view header, const std::string& local_host) const {
  const bool bracketed = header.starts_with('[');
  std::string host(bracketed ? header.substr(1, header.find(']') - 1) : header.substr(0, header.find(':')));
  if (strcasecmp(host.c_str(), "localhost") == 0 || is_loopback_host(host) || host == local_host) return true;
  if (!tls_ || host.empty()) return false;
  X509* certificate = SSL_CTX_get0_certificate(tls());
  return X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1 ||
         X509_check_ip_asc(certificate, host.c_str(), 0) == 1;
}

std::optional<Access> Credentials::access(std::string_view header) const {
  const std::string scheme(header.substr(0, header.find(' ') + 1));
  if (strcasecmp(scheme.c_str(), "Bearer ") != 0) return {};
  header.remove_prefix(scheme.size());
  if (matches(header, token_)) return Access::kControl;
  if (matches(header, view_token_)) return Access::kView;
  return {};
}

}  // namespace eit::web
