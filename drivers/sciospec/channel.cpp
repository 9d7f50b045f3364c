#include "drivers/sciospec/channel.h"

#include <format>
#include <utility>

namespace eit::sciospec {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kQuiet = 100ms;
constexpr auto kStopTimeout = 700ms;
constexpr auto kHaltTimeout = 400ms;
/// Short, so that a unit that was deaf while it booted is soon asked again.
constexpr auto kIdentityTimeout = 1500ms;
constexpr auto kAnswerTimeout = 3s;
constexpr std::size_t kReadBytes = 1 << 16;

Message stop_command() { return {Tag::kMeasure, {0}}; }

/// Whether the status answers a command. The others come unasked.
bool is_answer(Code code) {
  return code == Code::kAck || code == Code::kNotExecuted || code == Code::kNotRecognised || code == Code::kMalformed ||
         code == Code::kTimeout;
}

}  // namespace

LinkError garbled(const std::string& port) {
  return LinkError(std::format("A command or its reply was garbled on {}. Check the cable.", port));
}

Channel::Channel(std::unique_ptr<Transport> transport, std::string port, std::stop_token stop)
    : transport_(std::move(transport)), port_(std::move(port)), stop_(std::move(stop)), buffer_(kReadBytes) {}

void Channel::drain() {
  // The stream may begin in mid-message, so silence is surer proof of a stop than a status is.
  for (int attempt = 0; attempt < 4 && !stop_.stop_requested(); ++attempt) {
    send(stop_command());
    for (const auto deadline = Clock::now() + kStopTimeout; Clock::now() < deadline;) {
      if (transport_->read(buffer_, kQuiet) > 0) continue;
      decoder_ = {};
      return;
    }
  }
  throw no_answer();
}

Channel::Answer Channel::ask(const Message& command) {
  if (stop_.stop_requested()) throw no_answer();
  send(command);
  if (auto answer = await(command.tag, command.tag == Tag::kIdentity ? kIdentityTimeout : kAnswerTimeout, stop_))
    return *std::move(answer);
  throw no_answer();
}

bool Channel::halt() {
  for (int attempt = 0; attempt < 2; ++attempt) {
    send(stop_command());
    const auto answer = await(Tag::kMeasure, kHaltTimeout, {});
    if (answer && answer->code == Code::kAck) return true;
  }
  return false;
}

bool Channel::fill(std::chrono::milliseconds timeout) {
  const std::size_t count = transport_->read(buffer_, timeout);
  decoder_.feed({buffer_.data(), count});
  return count > 0;
}

void Channel::send(const Message& command) {
  Bytes bytes;
  encode(command, bytes);
  transport_->write(bytes);
}

std::optional<Channel::Answer> Channel::await(Tag tag, std::chrono::milliseconds timeout, const std::stop_token& stop) {
  std::optional<Bytes> reply;
  for (const auto deadline = Clock::now() + timeout;; fill(kQuiet)) {
    while (auto message = decoder_.next()) {
      if (message->tag == tag && tag != Tag::kMeasure) {
        const bool continues_list = tag == Tag::kGetOption && reply && reply->front() == message->payload.front();
        if (continues_list) {
          reply->append_range(ByteSpan(message->payload).subspan(1));
        } else {
          reply = message->payload;
        }
      }
      if (status_code(*message) == Code::kBooted) throw LinkError(std::format("The unit on {} has rebooted.", port_));
      // Every unit tells its identity, which is asked first: a status before that is a late answer to the stop.
      if (tag == Tag::kIdentity && !reply) continue;
      if (const auto code = status_code(*message); code && is_answer(*code)) return Answer{*code, std::move(reply)};
    }
    if (stop.stop_requested() || Clock::now() > deadline) return std::nullopt;
  }
}

LinkError Channel::no_answer() const {
  return LinkError(std::format(
      "No Sciospec unit answers on {}. Check that it is on, that source.port is its port, and that no other program "
      "uses it.",
      port_));
}

}  // namespace eit::sciospec
