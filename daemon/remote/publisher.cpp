#include "daemon/remote/publisher.h"

#include <sys/resource.h>

#include <algorithm>
#include <format>
#include <functional>
#include <random>
#include <thread>

#include "config/local_sockets.h"
#include "daemon/remote/doorkeeper.h"
#include "daemon/remote/listener.h"
#include "daemon/remote/relay.h"
#include "daemon/remote/send_parts.h"
#include "daemon/remote/stream_relay.h"
#include "protocol/util/checksum.h"

namespace eit {
namespace {

constexpr std::size_t kSubscriberBytes = 16 << 20;
constexpr std::int64_t kSubscriptionBytes = 1024;
constexpr int kLingerMs = 200;

constexpr rlim_t kMaxSubscribers = 256;
constexpr rlim_t kMaxLocalSubscribers = 32;
/// The client's connection, and both ends of its link to the PUB socket.
constexpr rlim_t kDescriptorsPerSubscriber = 3;
/// For three request endpoints (480), the web server (128), local subscribers (96), and files.
constexpr rlim_t kReservedDescriptors = 800;

int queued_messages(const Settings& settings, std::size_t largest_bytes) {
  if (largest_bytes == 0) {
    const std::size_t electrodes = settings.sensor.electrodes;
    const std::size_t grid = settings.imaging.grid;
    largest_bytes =
        kMaxFrequencies * std::max(electrodes * electrodes * sizeof(std::complex<float>), grid * grid * sizeof(float));
  }
  // One sweep of a plate gives several messages for each well at once.
  const int min_count = 8 * std::max(1, static_cast<int>(settings.wells.size()));
  return std::clamp(static_cast<int>(kSubscriberBytes / largest_bytes), min_count, 1000);
}

/// Sorts by time, and is unique even if the clock is not.
std::string new_run_id() {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return std::format("{:%Y%m%dT%H%M%SZ}-{:08x}", now, std::random_device{}());
}

/// Raises the soft limit of descriptors as far as is useful, and returns how many subscribers then fit beside the
/// reserve.
std::size_t allocate_subscriber_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(
      limit.rlim_cur, std::min(limit.rlim_max, kReservedDescriptors + kDescriptorsPerSubscriber * kMaxSubscribers));
  setrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t reserved_count = std::min(kReservedDescriptors, 3 * limit.rlim_cur / 4);
  return std::min(kMaxSubscribers, (limit.rlim_cur - reserved_count) / kDescriptorsPerSubscriber);
}

}  // namespace

/// Members are destroyed in reverse order, so the relay outlasts ZeroMQ's last messages.
struct Publisher::Socket {
  explicit Socket(const Curve& curve) : doorkeeper(curve) {}

  StreamRelay relay;
  std::jthread relay_thread;
  Doorkeeper doorkeeper;
  zmq::socket_t socket{doorkeeper.context(), zmq::socket_type::pub};
};

Publisher::Publisher(const Settings& settings, std::size_t largest_bytes)
    : socket_(std::make_unique<Socket>(settings.curve)), run_(new_run_id()) {
  zmq::socket_t& socket = socket_->socket;
  socket.set(zmq::sockopt::sndhwm, queued_messages(settings, largest_bytes));
  socket.set(zmq::sockopt::rcvhwm, 0);  // libzmq 4.3.5 can abort on a ping that it finds behind a full queue.
  socket.set(zmq::sockopt::maxmsgsize, kSubscriptionBytes);
  socket.set(zmq::sockopt::handshake_ivl, kHandshakeMs);
  socket.set(zmq::sockopt::linger, kLingerMs);
  socket.set(zmq::sockopt::backlog, static_cast<int>(kMaxSubscribers));

  StreamRelay& relay = socket_->relay;
  relay.add_endpoint(Listener(stream_socket(settings)), bind_private_address(socket), false, kMaxLocalSubscribers);
  const bool encrypted = is_encrypted(settings.publish, settings.curve);
  if (encrypted) socket_->doorkeeper.guard(socket, Access::kView);
  const std::string& endpoint = settings.publish.endpoint;
  Listener listener =
      endpoint.starts_with("tcp://")
          ? Listener(listen_tcp(endpoint, "publish.endpoint", encrypted || settings.publish.trusted_network))
          : listen_ipc(endpoint);
  relay.add_endpoint(std::move(listener), bind_private_address(socket), encrypted, allocate_subscriber_descriptors());
  socket_->relay_thread = std::jthread(std::bind_front(&StreamRelay::run, &relay));
}

Publisher::~Publisher() = default;

void Publisher::send(std::string_view topic, std::string_view header, std::span<const std::byte> array) {
  if (array.empty()) return send_parts(socket_->socket, {topic, header});
  send_parts(socket_->socket, {topic, header, bytes_of(array)});
}

}  // namespace eit
