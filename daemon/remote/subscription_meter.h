#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace eit {

/// Counts the ZMTP frames (ZeroMQ RFC 37) that one subscriber sends. ZeroMQ itself accepts any number of subscriptions,
/// and spends about 50 bytes of memory on each byte of them. Only the framing is read, which CURVE leaves unencrypted.
class SubscriptionMeter {
 public:
  static constexpr std::size_t kMaxSubscriptionCount = 1000;
  static constexpr std::size_t kMaxTotalBytes = 32 << 10;

  explicit SubscriptionMeter(bool is_encrypted) : is_encrypted_(is_encrypted) {}

  /// Takes the connection's next bytes. False once a limit is exceeded. A cancellation counts as a subscription does;
  /// the handshake and heartbeats do not count.
  [[nodiscard]] bool add_bytes(std::string_view bytes);

 private:
  static constexpr std::size_t kGreetingBytes = 64;

  [[nodiscard]] bool count_frame(std::uint64_t body_bytes, bool is_command);

  bool is_encrypted_;
  std::uint64_t bytes_to_skip_ = kGreetingBytes;
  std::string header_;
  std::size_t frame_count_ = 0;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace eit
