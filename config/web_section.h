#pragma once

#include <filesystem>
#include <string>

#include "config/section.h"

namespace eit {

/// A path that is not set is empty. Only the daemon reads these files, since settings are recorded and served.
struct Web {
  std::string host;  ///< IPv6 without its brackets.
  int port = 0;
  std::filesystem::path certificate_file;
  std::filesystem::path key_file;
  std::filesystem::path token_file;
  std::filesystem::path view_token_file;

  [[nodiscard]] bool tls() const { return !certificate_file.empty(); }

  /// HOST:PORT, as in a URL.
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] std::string url() const { return (tls() ? "https://" : "http://") + authority() + "/"; }
};

Web read_web(const Section& section);

/// Whether it is `localhost`, or a loopback address in numbers.
bool is_loopback_host(const std::string& host);

}  // namespace eit
