#include "daemon/remote/caller.h"

#include <zmq_addon.hpp>

#include "daemon/remote/relay.h"
#include "daemon/remote/send_parts.h"

namespace eit {
namespace {

/// Room for a handshake and framing, and for the daemon to tell a request that is a little too long so.
constexpr std::size_t kMaxUnansweredBytes = 2 * kMaxRequestBytes;
constexpr int kQueuedReplies = 4;

}  // namespace

Caller::Caller(Descriptor connection, Doorkeeper& doorkeeper, Access access, bool encrypted)
    : outer_(std::move(connection)), socket_(doorkeeper.context(), zmq::socket_type::rep), access_(access) {
  socket_.set(zmq::sockopt::linger, 0);
  socket_.set(zmq::sockopt::sndhwm, kQueuedReplies);
  socket_.set(zmq::sockopt::rcvhwm, 0);  // The count of bytes is the limit.
  socket_.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(kMaxUnansweredBytes));
  socket_.set(zmq::sockopt::handshake_ivl, kHandshakeMs);
  if (encrypted) doorkeeper.guard(socket_, access);
  inner_ = connect_private_address(bind_private_address(socket_));
}

void Caller::list_waits(std::vector<zmq::pollitem_t>& items) {
  // A caller that does not take its replies is not listened to.
  if (!outbound_.empty()) return items.push_back({nullptr, outer_.get(), ZMQ_POLLOUT, 0});
  items.push_back({socket_.handle(), 0, ZMQ_POLLIN, 0});
  items.push_back({nullptr, inner_.get(), ZMQ_POLLIN, 0});
  items.push_back(inbound_.empty() ? zmq::pollitem_t{nullptr, outer_.get(), ZMQ_POLLIN, 0}
                                   : zmq::pollitem_t{nullptr, inner_.get(), ZMQ_POLLOUT, 0});
}

bool Caller::serve(const Answer& answer) {
  if ((outbound_.empty() && !fill_buffer(outbound_, inner_)) || !drain_buffer(outbound_, outer_)) return false;
  // Nothing more is read while requests wait, so they cannot pile up.
  if (!outbound_.empty() || answer_one(answer)) return true;
  if (inbound_.empty()) {
    if (!fill_buffer(inbound_, outer_)) return false;
    unanswered_bytes_ += inbound_.size();
  }
  return unanswered_bytes_ <= kMaxUnansweredBytes && drain_buffer(inbound_, inner_);
}

bool Caller::answer_one(const Answer& answer) {
  zmq::multipart_t request;
  if (!request.recv(socket_, ZMQ_DONTWAIT)) return false;
  const Reply reply = request.size() == 1 ? answer(request[0].to_string_view(), access_)
                                          : Reply{R"({"error":"A request has one part: a JSON object."})"};
  if (reply.array.empty()) {
    send_parts(socket_, {reply.json});
  } else {
    send_parts(socket_, {reply.json, reply.array});
  }
  unanswered_bytes_ = 0;
  answered_ = true;
  active_ = std::chrono::steady_clock::now();
  return true;
}

}  // namespace eit
