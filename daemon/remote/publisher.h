#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "config/settings.h"
#include "protocol/wire/wire.h"

namespace eit {

/// The stream. Any thread may call, and no call waits for a subscriber: one that falls behind loses whole messages.
class Publisher {
 public:
  /// Binds it, once the state folder exists and is locked. `largest_bytes` is the size of the largest array that will
  /// be sent, or 0 if that is not yet known; it sets how many messages may queue for a subscriber. Throws InputError if
  /// the endpoint reaches beyond this machine unprotected, or cannot be bound.
  Publisher(const Settings& settings, std::size_t largest_bytes);
  ~Publisher();

  /// On both topics. `header` is a message of protocol/wire/wire.h.
  template <class Header>
  void publish(const Header& header, std::span<const std::byte> array = {}) {
    publish_on_common_topic(header, array);
    publish_on_well_topic(header, array);
  }

  template <class Header>
  void publish_on_common_topic(const Header& header, std::span<const std::byte> array = {}) {
    publish_on(std::string(Header::kTopic), header, array);
  }

  /// Does nothing unless the header names a well.
  template <class Header>
  void publish_on_well_topic(const Header& header, std::span<const std::byte> array = {}) {
    if (!header.well.empty()) publish_on(wire::make_well_topic(header.well, Header::kTopic), header, array);
  }

  [[nodiscard]] const std::string& run() const { return run_; }

 private:
  template <class Header>
  void publish_on(const std::string& topic, const Header& header, std::span<const std::byte> array) {
    const std::scoped_lock lock(mutex_);
    send(topic, wire::encode(header, {run_, seq_[topic]++, wire::unix_ns()}), array);
  }

  void send(std::string_view topic, std::string_view header, std::span<const std::byte> array);

  struct Socket;
  std::unique_ptr<Socket> socket_;
  std::string run_;
  std::mutex mutex_;
  std::map<std::string, std::uint64_t> seq_;
};

}  // namespace eit
