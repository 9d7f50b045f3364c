#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "drivers/spectra/codec.h"
#include "drivers/transports/transport.h"

namespace eit::spectra {

/// Commands to a Spectra, and lines from it. One thread at a time may call. A command waits for its reply, and discards
/// the frames before it. Every call throws LinkError if the link is gone, or if the board does not reply.
class Board {
 public:
  /// `port` is for error messages. A request to `stop` ends any wait early, with LinkError.
  Board(std::unique_ptr<Transport> transport, std::string port, std::stop_token stop);

  /// Throws InputError if the firmware is older than kMinFirmware, or if the device sends data but no version.
  Status query_status();

  /// For a board whose status is `current`.
  void select_mode(const Mode& mode, Status current);

  Excitation query_excitation();

  /// Sets the frequency, and the amplitude if one is given. Returns what was read back: the frames that follow were
  /// measured with it. Throws InputError if the board holds other values.
  Excitation set_excitation(int frequency_hz, std::optional<int> amplitude_mv);

  /// Reads all that has arrived, waiting up to `timeout` for the first byte.
  void read_input(std::chrono::milliseconds timeout);

  /// Valid until any other call.
  std::optional<std::string_view> next_line() { return lines_.next(); }

  /// Since the last byte, or since the port was opened.
  [[nodiscard]] std::chrono::steady_clock::duration get_silence() const;

 private:
  using IsReply = std::function<bool(std::string_view line)>;

  /// Sends `command`, repeatedly, until a line `is_reply`. False on a timeout.
  bool send_until(std::string_view command, const IsReply& is_reply);

  /// For a command without a reply: returns once the board has had a frame boundary at which to execute it.
  void send_setting(std::string_view command);

  [[nodiscard]] LinkError make_timeout_error(std::string_view command) const;

  std::unique_ptr<Transport> transport_;
  std::string port_;
  std::stop_token stop_;
  std::vector<std::uint8_t> buffer_;
  Lines lines_;
  std::chrono::steady_clock::time_point last_byte_time_ = std::chrono::steady_clock::now();
  std::string last_refusal_;
};

}  // namespace eit::spectra
