#include "drivers/stream/subscriber.h"

#include <utility>

#include "protocol/util/error.h"
#include "protocol/wire/wire.h"

namespace eit {

using Clock = std::chrono::steady_clock;

Subscriber::Subscriber(Address address, std::vector<std::string_view> topics)
    : address_(std::move(address)), topics_(std::move(topics)) {
  topics_.push_back(wire::Status::kTopic);
  reconnect();
}

void Subscriber::reconnect() {
  socket_.emplace(address_, ClientSocket::Kind::kSubscribe, topics_);
  deadline_ = Clock::now() + kDaemonTimeout;
}

std::optional<Subscriber::Message> Subscriber::receive(std::chrono::milliseconds timeout) {
  if (!socket_) reconnect();
  std::vector<std::string> parts = socket_->receive(timeout);
  if (parts.empty()) {
    // ZeroMQ would wait for ever on a dead connection, and gives up for good after a refusal.
    if (Clock::now() >= deadline_) {
      problem_ = socket_->explain_silence();
      socket_.reset();
    }
    return std::nullopt;
  }
  deadline_ = Clock::now() + kDaemonTimeout;
  problem_.clear();
  parts.resize(3);
  return Message{std::move(parts[0]), std::move(parts[1]), std::move(parts[2])};
}

Subscriber::Message Subscriber::require() {
  do {
    if (auto message = receive(std::chrono::milliseconds(250))) return std::move(*message);
  } while (problem_.empty());
  throw InputError(problem_);
}

}  // namespace eit
