#include "daemon/remote/stream_relay.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>

#include "daemon/remote/relay.h"

namespace eit {
namespace {

constexpr int kPollTimeoutMs = 50;
constexpr std::chrono::milliseconds kFlushTimeout{300};

/// For one side of a link: `incoming` is read from it, and `outgoing` is written to it.
pollfd make_poll_request(const Descriptor& socket, const std::string& incoming, const std::string& outgoing) {
  const auto events = static_cast<short>((incoming.empty() ? POLLIN : 0) | (outgoing.empty() ? 0 : POLLOUT));
  // poll reports a hang-up even for no events.
  return {events == 0 ? -1 : socket.get(), events, 0};
}

}  // namespace

void StreamRelay::add_endpoint(Listener listener, std::string private_address, bool is_encrypted,
                               std::size_t max_subscriber_count) {
  endpoints_.emplace_back(std::move(listener), std::move(private_address), is_encrypted, max_subscriber_count);
}

void StreamRelay::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) relay_once();
  const auto deadline = std::chrono::steady_clock::now() + kFlushTimeout;
  const auto has_links = [](const Endpoint& endpoint) { return !endpoint.links.empty(); };
  while (std::ranges::any_of(endpoints_, has_links) && std::chrono::steady_clock::now() < deadline) relay_once();
}

void StreamRelay::relay_once() {
  std::vector<pollfd> requests;
  for (Endpoint& endpoint : endpoints_) {
    endpoint.listener.restore_file();
    for (const Link& link : endpoint.links) {
      requests.push_back(make_poll_request(link.outer, link.inbound, link.outbound));
      requests.push_back(make_poll_request(link.inner, link.outbound, link.inbound));
    }
    requests.push_back({endpoint.listener.get_descriptor(), POLLIN, 0});
  }
  if (::poll(requests.data(), requests.size(), kPollTimeoutMs) <= 0) return;

  auto request = requests.begin();
  for (Endpoint& endpoint : endpoints_) {
    for (auto link = endpoint.links.begin(); link != endpoint.links.end(); request += 2) {
      const bool is_ready = (request[0].revents | request[1].revents) != 0;
      link = !is_ready || relay_link(*link) ? std::next(link) : endpoint.links.erase(link);
    }
    if ((request++)->revents != 0) accept_subscriber(endpoint);
  }
}

bool StreamRelay::relay_link(Link& link) {
  if ((link.outbound.empty() && !fill_buffer(link.outbound, link.inner)) || !drain_buffer(link.outbound, link.outer)) {
    return false;
  }
  if (link.inbound.empty()) {
    if (!fill_buffer(link.inbound, link.outer)) return false;
    if (!link.meter.add_bytes(link.inbound)) {
      warn_once(std::format("Disconnected a subscriber that sent over {} subscriptions, or over {} kB of them.",
                            SubscriptionMeter::kMaxSubscriptionCount, SubscriptionMeter::kMaxTotalBytes >> 10));
      return false;
    }
  }
  return drain_buffer(link.inbound, link.inner);
}

void StreamRelay::accept_subscriber(Endpoint& endpoint) {
  Descriptor connection = endpoint.listener.accept_connection();
  if (!connection) return;
  if (endpoint.links.size() >= endpoint.max_subscriber_count) {
    return warn_once(std::format("Refused a subscriber: its endpoint already has {}.", endpoint.max_subscriber_count));
  }
  try {
    Descriptor inner = connect_private_address(endpoint.private_address);
    endpoint.links.emplace_back(std::move(connection), std::move(inner), SubscriptionMeter(endpoint.is_encrypted));
  } catch (const std::system_error& error) {
    // A ZeroMQ client connects again by itself.
    if (error.code() != std::errc::connection_refused)
      warn_once(std::format("Refused a subscriber: {}.", error.what()));
  }
}

void StreamRelay::warn_once(const std::string& text) {
  if (warnings_.insert(text).second) spdlog::warn(text);
}

}  // namespace eit
