#include "tools/emulator/baseline_replay.h"

#include <format>
#include <utility>

#include "protocol/util/error.h"

namespace eit::emulator {

BaselineReplay::BaselineReplay(std::unique_ptr<Input> baseline, std::unique_ptr<Input> frames,
                               const EmptyPeriod& empty_period)
    : baseline_(std::move(baseline)), frames_(std::move(frames)), empty_period_(empty_period) {
  const auto describe_channels = [](const Replay& replay) {
    return std::format("{} {} channels", replay.electrodes(0), replay.single_ended() ? "single-ended" : "differential");
  };
  if (describe_channels(baseline_) != describe_channels(frames_)) {
    throw InputError(std::format("--replay-baseline has {}, but --replay has {}. Use recordings of the same sensor.",
                                 describe_channels(baseline_), describe_channels(frames_)));
  }
}

void BaselineReplay::prepare(const Layout& layout, double current_a, double frame_rate) {
  frames_.prepare(layout, current_a, frame_rate);
  try {
    baseline_.prepare(layout, current_a, frame_rate);
  } catch (const InputError& error) {
    throw InputError(std::format("--replay-baseline: {}", error.what()));
  }
  frame_rate_ = frame_rate;
}

std::vector<std::complex<float>> BaselineReplay::measure(std::uint64_t frame) {
  if (!empty_period_.contains(frame, measured_count_++, frame_rate_)) return frames_.measure(next_frame_++);
  next_frame_ = 0;
  return baseline_.measure(frame);
}

}  // namespace eit::emulator
