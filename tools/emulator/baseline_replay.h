#pragma once

#include "tools/emulator/empty_period.h"
#include "tools/emulator/replay.h"

namespace eit::emulator {

/// Loops a recording of the empty sensor during the empty period, and then another one from its first frame set.
class BaselineReplay final : public Specimen {
 public:
  /// Throws InputError if the recordings differ in their electrode count, or only one is single-ended.
  BaselineReplay(std::unique_ptr<Input> baseline, std::unique_ptr<Input> frames, const EmptyPeriod& empty_period);

  [[nodiscard]] int electrodes(int driven) const override { return frames_.electrodes(driven); }
  [[nodiscard]] bool single_ended() const override { return frames_.single_ended(); }
  void prepare(const Layout& layout, double current_a, double frame_rate) override;
  std::vector<std::complex<float>> measure(std::uint64_t frame) override;

 private:
  Replay baseline_;
  Replay frames_;
  EmptyPeriod empty_period_;
  double frame_rate_ = 1;
  std::uint64_t measured_count_ = 0;
  std::uint64_t next_frame_ = 0;  ///< Of `frames_`.
};

}  // namespace eit::emulator
