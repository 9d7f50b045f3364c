#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "drivers/sciospec/codec.h"
#include "drivers/transports/transport.h"

namespace eit::sciospec {

/// For a command or a reply that the link has damaged.
LinkError garbled(const std::string& port);

/// Messages to and from a unit. One thread at a time may call. Every call throws LinkError if the link is gone.
class Channel {
 public:
  struct Answer {
    Code code;
    /// The payload of the reply that came before the status, if one did. A list that came in several messages is
    /// joined: the option's byte, and then the rest of each message.
    std::optional<Bytes> reply;
  };

  /// `port` is for error messages. A request to `stop` ends `drain` and `ask` early, with LinkError.
  Channel(std::unique_ptr<Transport> transport, std::string port, std::stop_token stop);

  /// Stops a unit in any state, and discards all that it had sent.
  void drain();

  /// Sends a command and waits for its status, past any data. Throws LinkError if none comes, or if the unit boots.
  Answer ask(const Message& command);

  /// Stops the unit, also after a request to `stop`. False if it does not confirm within 0.8 s.
  bool halt();

  /// Takes in what has arrived, waiting up to `timeout` for it. False if nothing has.
  bool fill(std::chrono::milliseconds timeout);

  /// Holds what `fill` has taken in.
  Decoder& decoder() { return decoder_; }

 private:
  void send(const Message& command);
  std::optional<Answer> await(Tag tag, std::chrono::milliseconds timeout, const std::stop_token& stop);
  [[nodiscard]] LinkError no_answer() const;

  std::unique_ptr<Transport> transport_;
  std::string port_;
  std::stop_token stop_;
  Decoder decoder_;
  Bytes buffer_;
};

}  // namespace eit::sciospec
