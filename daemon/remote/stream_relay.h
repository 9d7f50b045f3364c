#pragma once

#include <cstddef>
#include <list>
#include <set>
#include <stop_token>
#include <string>

#include "daemon/remote/listener.h"
#include "daemon/remote/subscription_meter.h"

namespace eit {

/// Accepts subscribers, and relays their bytes to and from the PUB socket. ZeroMQ limits neither connections nor
/// subscriptions; this does. One thread at a time may call.
class StreamRelay {
 public:
  /// Each endpoint has its own limit, so that a full one does not lock out another's clients. `private_address` is from
  /// bind_private_address.
  void add_endpoint(Listener listener, std::string private_address, bool is_encrypted,
                    std::size_t max_subscriber_count);

  /// After `stop` it relays for up to 0.3 s more, until ZeroMQ has closed every connection.
  void run(const std::stop_token& stop);

 private:
  struct Link {
    Descriptor outer;
    Descriptor inner;
    SubscriptionMeter meter;
    std::string inbound;  ///< Read from one side, and not yet taken by the other.
    std::string outbound;
  };

  struct Endpoint {
    Listener listener;
    std::string private_address;
    bool is_encrypted;
    std::size_t max_subscriber_count;
    std::list<Link> links;
  };

  void relay_once();
  /// False once the link is to be closed.
  bool relay_link(Link& link);
  void accept_subscriber(Endpoint& endpoint);
  void warn_once(const std::string& text);

  std::list<Endpoint> endpoints_;
  std::set<std::string> warnings_;
};

}  // namespace eit
