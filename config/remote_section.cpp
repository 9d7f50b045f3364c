#include "config/remote_section.h"

#include <format>

#include "protocol/wire/curve_key.h"

namespace eit {
namespace {

/// The text is not quoted back: it may be a secret key with a typing error.
void check_key(const Section& section, std::string_view key, std::string_view text) {
  if (!is_curve_key(text)) {
    section.fail(key, "is not a public key. Paste the 40 characters that `eitctl keygen` printed.");
  }
}

std::vector<std::string> read_keys(const Section& section, std::string_view key) {
  if (!section.has(key)) return {};
  std::vector<std::string> keys = section.texts(key);
  for (std::size_t i = 0; i < keys.size(); ++i) check_key(section, std::format("{}[{}]", key, i), keys[i]);
  return keys;
}

std::string read_tcp_endpoint(const Section& section, std::string_view key) {
  std::string endpoint = section.text(key);
  if (!endpoint.starts_with("tcp://")) {
    section.fail(key, std::format("is \"{}\", but must be like tcp://ADDRESS:PORT.", endpoint));
  }
  return endpoint;
}

}  // namespace

std::string read_public_key(const Section& section, std::string_view key) {
  std::string text = section.text(key);
  check_key(section, key, text);
  return text;
}

Curve read_curve(const Section& section) {
  section.allow({"key_file", "viewers", "controllers", "server_key"});
  Curve curve{section.path("key_file"), read_keys(section, "viewers"), read_keys(section, "controllers")};
  const bool lists_clients = !curve.viewers.empty() || !curve.controllers.empty();
  if (section.has("server_key")) {
    if (lists_clients)
      section.fail("server_key", "is for a client's settings, and lists of keys for a daemon's. Keep one.");
    curve.server_key = read_public_key(section, "server_key");
  } else if (!lists_clients) {
    section.fail("viewers",
                 "lists no key, so nobody could connect. List the clients' public keys there or in `controllers`; or, "
                 "in a client's settings, set `server_key`.");
  }
  return curve;
}

Publish read_publish(const Section& section) {
  section.allow({"endpoint", "request_endpoint", "trusted_network"});
  Publish publish;
  publish.endpoint = section.text("endpoint", publish.endpoint);
  if (!publish.endpoint.starts_with("tcp://") && !publish.endpoint.starts_with("ipc://")) {
    section.fail("endpoint",
                 std::format("is \"{}\", but must be like tcp://127.0.0.1:5556 or ipc://PATH.", publish.endpoint));
  }
  if (section.has("request_endpoint")) publish.request_endpoint = read_tcp_endpoint(section, "request_endpoint");
  publish.trusted_network = section.boolean("trusted_network", false);
  return publish;
}

Control read_control(const Section& section, const Curve& curve) {
  section.allow({"endpoint"});
  Control control{read_tcp_endpoint(section, "endpoint")};
  if (curve.controllers.empty() && curve.server_key.empty()) {
    section.fail("endpoint",
                 "needs keys: control is never open, even on this machine. Make them with `eitctl keygen`, and set "
                 "curve.key_file and curve.controllers.");
  }
  return control;
}

}  // namespace eit
