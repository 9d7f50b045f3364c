#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "tools/emulator/glitches.h"

namespace eit::emulator {

/// An instrument: commands and the time go in, bytes come out. It has no port and no clock of its own, so like a real
/// one it does not notice when its client goes. One thread at a time may call.
class Unit {
 public:
  using Bytes = std::vector<std::uint8_t>;

  virtual ~Unit() = default;

  /// Obeys the commands among these bytes.
  virtual void receive(std::span<const std::uint8_t> bytes, Seconds now) = 0;

  /// Does all that is due.
  virtual void advance(Seconds now) = 0;

  /// When to call `advance` next; nothing if only a command, or room in the output, can change anything.
  [[nodiscard]] virtual std::optional<Seconds> next_due() const = 0;

  /// A glitch of the data or the link waits for the middle of a frame, and takes that frame for itself.
  virtual void suffer(const Glitch& glitch, Seconds /*now*/) { waiting_.push_back(glitch); }

  /// After its TCP client is lost at `now`, it accepts no other before this time.
  [[nodiscard]] virtual Seconds get_listen_time(Seconds now) const { return now; }

  /// The caller erases what it has sent.
  Bytes& output() { return output_; }

  /// How many it has finished, in all its runs.
  [[nodiscard]] std::uint64_t frames() const { return frames_; }

  /// The glitch that has cut the output short. No more is added to it until `mend`.
  [[nodiscard]] const std::optional<Glitch>& cut() const { return cut_; }
  void mend() { cut_.reset(); }

 protected:
  void send(std::span<const std::uint8_t> bytes);

  std::optional<Glitch> take_glitch();

  /// Sends a part of a frame as a glitch of the link leaves it. Setting bits in the byte at `vital` ruins a value.
  void send_spoilt(Bytes piece, const Glitch& glitch, std::size_t vital);

  void count_frame() { ++frames_; }

  /// For a unit that is not paced: whether its client has nearly caught up.
  [[nodiscard]] bool has_room() const { return !cut_ && output_.size() < (1U << 16); }

 private:
  Bytes output_;
  std::uint64_t frames_ = 0;
  std::deque<Glitch> waiting_;
  std::optional<Glitch> cut_;
  std::minstd_rand random_{1};
};

}  // namespace eit::emulator
