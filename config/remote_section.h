#pragma once

// The sections `publish`, `control` and `curve`, as docs/remote.md describes them.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "config/section.h"

namespace eit {

struct Publish {
  std::string endpoint = "tcp://127.0.0.1:5556";
  std::string request_endpoint;  ///< For requests that only view, protected as the stream is. Empty for none.
  bool trusted_network = false;  ///< Both are open to whoever reaches them.
};

struct Control {
  std::string endpoint;  ///< Always needs CURVE. Empty for none.
};

/// A daemon's settings list its clients' public keys; those of eitctl on another machine have `server_key` instead.
struct Curve {
  std::filesystem::path key_file;  ///< Empty without CURVE. It is read only when a socket needs it.
  std::vector<std::string> viewers;
  std::vector<std::string> controllers;  ///< They may view too.
  std::string server_key;
};

/// Whether the stream and its request endpoint need CURVE.
inline bool is_encrypted(const Publish& publish, const Curve& curve) {
  return !curve.key_file.empty() && !publish.trusted_network;
}

/// A public key, as `eitctl keygen` prints it.
std::string read_public_key(const Section& section, std::string_view key);

Curve read_curve(const Section& section);
Publish read_publish(const Section& section);
Control read_control(const Section& section, const Curve& curve);

}  // namespace eit
