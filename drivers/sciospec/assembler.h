#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "drivers/sciospec/codec.h"

namespace eit::sciospec {

/// The drive pairs of single_ended_table, as the unit numbers them.
std::vector<Pair> drive_pairs(int electrodes, int drive_skip, int channel_offset = 0);

/// Gathers data messages into one well's frame sets, laid out as single_ended_table says.
///
/// The unit sends no frame counter and no checksum. So a frame set is whole only if every message comes in its turn,
/// in either of the two orders that a unit may use, no value is absurd, and the unit's clock makes no jump that could
/// hide the loss of exactly a frame's worth of messages.
class Assembler {
 public:
  enum class Result { kNothing, kWhole, kDamaged };

  /// `frame_rate` is what the unit was set to. It may run much slower. The well follows `channel_offset` channels, and
  /// is one of `well_count` that the unit drives in turn.
  Assembler(int electrodes, int drive_skip, int frequencies, double frame_rate, int channel_offset = 0,
            int well_count = 1);

  /// Reports each frame set once: when it is whole, or at its first fault. Ignores other wells' groups and pairs.
  Result add(const Data& data);

  /// The values, [frequency, measurement], just after `add` has returned kWhole.
  [[nodiscard]] const std::vector<std::complex<float>>& volts() const { return volts_; }

  /// The unit's timestamp of the frame set's last message, just after `add` has returned kWhole.
  [[nodiscard]] std::uint32_t get_time_ms() const { return last_time_ms_; }

  /// True if several frames have begun, and no message has carried the last electrode's channel.
  [[nodiscard]] bool lacks_channels() const { return frames_begun_ > 2 && !last_group_seen_; }

 private:
  bool place(const Data& data, int group);
  [[nodiscard]] bool clock_jumped();

  int electrodes_;
  int frequencies_;
  int groups_;
  int channel_offset_;
  int well_count_;
  double period_ms_;
  std::vector<Pair> pairs_;
  std::vector<std::complex<float>> volts_;

  int placed_ = 0;                ///< Messages of this frame set so far.
  bool damaged_ = false;          ///< Reported already; waiting for the next frame to begin.
  std::array<bool, 2> orders_{};  ///< Still possible: pair outermost, frequency outermost.
  std::vector<double> steps_ms_;  ///< From each message to the next.
  std::uint32_t last_time_ms_ = 0;
  std::uint64_t frames_begun_ = 0;
  bool last_group_seen_ = false;
};

}  // namespace eit::sciospec
