#include "daemon/remote/subscription_meter.h"

#include <algorithm>

namespace eit {
namespace {

constexpr unsigned kLongFlag = 2;
constexpr unsigned kCommandFlag = 4;

/// A PING command without a context. A SUBSCRIBE command is longer.
constexpr std::uint64_t kPingBytes = 7;
/// The MESSAGE command's name, nonce, authenticator and flags.
constexpr std::uint64_t kCurveOverheadBytes = 33;

}  // namespace

bool SubscriptionMeter::add_bytes(std::string_view bytes) {
  while (true) {
    const std::size_t skipped_count = std::min<std::uint64_t>(bytes_to_skip_, bytes.size());
    bytes.remove_prefix(skipped_count);
    bytes_to_skip_ -= skipped_count;
    if (bytes.empty()) return true;
    header_ += bytes.front();
    bytes.remove_prefix(1);
    const auto flags = static_cast<unsigned char>(header_.front());
    if (header_.size() < ((flags & kLongFlag) != 0 ? 9U : 2U)) continue;
    for (const char byte : std::string_view(header_).substr(1)) {
      bytes_to_skip_ = bytes_to_skip_ << 8 | static_cast<unsigned char>(byte);
    }
    header_.clear();
    if (!count_frame(bytes_to_skip_, (flags & kCommandFlag) != 0)) return false;
  }
}

bool SubscriptionMeter::count_frame(std::uint64_t body_bytes, bool is_command) {
  if (is_encrypted_) body_bytes -= std::min(body_bytes, kCurveOverheadBytes);
  if (body_bytes == kPingBytes && (is_command || is_encrypted_)) return true;
  if (body_bytes > kMaxTotalBytes) return false;
  // READY; or HELLO and INITIATE.
  const std::size_t handshake_frame_count = is_encrypted_ ? 2 : 1;
  if (++frame_count_ > handshake_frame_count) total_bytes_ += body_bytes;
  return frame_count_ <= handshake_frame_count + kMaxSubscriptionCount && total_bytes_ <= kMaxTotalBytes;
}

}  // namespace eit
