#include "daemon/remote/doorkeeper.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>
#include <zmq_addon.hpp>

#include "daemon/remote/send_parts.h"
#include "drivers/stream/key_file.h"
#include "protocol/util/error.h"
#include "protocol/wire/curve_key.h"

namespace eit {
namespace {

constexpr int kStopCheckMs = 50;
constexpr std::size_t kMostLogged = 100;
constexpr const char* kViewDomain = "view";
constexpr const char* kControlDomain = "control";

/// The parts of a ZAP request for CURVE (ZeroMQ RFC 27).
enum Part { kVersion, kId, kDomain, kAddress, kRoutingId, kMechanism, kKey, kParts };

std::string key_of(const zmq::multipart_t& request) {
  if (request.size() != kParts || request[kKey].size() != 32) return {};
  std::string text(kKeyCharacters, ' ');
  zmq_z85_encode(text.data(), request[kKey].data<std::uint8_t>(), request[kKey].size());
  return text;
}

}  // namespace

Doorkeeper::Doorkeeper(const Curve& curve) : curve_(curve) {
  if (curve.key_file.empty()) return;
  if (!curve.server_key.empty()) {
    throw InputError(
        "curve.server_key belongs in a client's settings. A daemon lists curve.viewers or curve.controllers; to read "
        "another daemon, it sets source.server_key.");
  }
  secret_key_ = read_key_file(curve.key_file).secret_key;
  zmq::socket_t handler(context_, zmq::socket_type::rep);
  handler.set(zmq::sockopt::linger, 0);
  handler.set(zmq::sockopt::rcvtimeo, kStopCheckMs);
  handler.bind("inproc://zeromq.zap.01");
  thread_ =
      std::jthread([this, handler = std::move(handler)](const std::stop_token& stop) mutable { judge(handler, stop); });
}

void Doorkeeper::guard(zmq::socket_t& socket, Access access) const {
  socket.set(zmq::sockopt::curve_server, true);
  socket.set(zmq::sockopt::curve_secretkey, secret_key_);
  socket.set(zmq::sockopt::zap_domain, access == Access::kControl ? kControlDomain : kViewDomain);
}

void Doorkeeper::judge(zmq::socket_t& handler, const std::stop_token& stop) const {
  std::set<std::string> logged;
  while (!stop.stop_requested()) {
    zmq::multipart_t request;
    try {
      if (!request.recv(handler)) continue;
    } catch (const zmq::error_t& error) {
      if (error.num() == EINTR) continue;
      throw;
    }
    const std::string key = key_of(request);
    const bool to_view = request[kDomain].to_string_view() == kViewDomain;
    const bool allowed =
        std::ranges::contains(curve_.controllers, key) || (to_view && std::ranges::contains(curve_.viewers, key));
    if (!allowed && logged.size() < kMostLogged && logged.insert(key).second) {
      spdlog::warn("Refused the client with the key \"{}\": it is not in curve.{}.", key,
                   to_view ? "viewers" : "controllers");
    }
    const std::string id = request[kId].to_string();
    send_parts(handler, {"1.0", id, allowed ? "200" : "400", "", "", ""});
  }
}

}  // namespace eit
