#include "drivers/sciospec/assembler.h"

#include <cmath>
#include <functional>
#include <utility>

#include "protocol/types/frame_set.h"

namespace eit::sciospec {
namespace {

/// Ten times the widest ADC range. Also false for NaN.
bool believable(std::complex<float> volts) { return std::abs(volts.real()) < 100 && std::abs(volts.imag()) < 100; }

}  // namespace

std::vector<Pair> drive_pairs(int electrodes, int drive_skip, int channel_offset) {
  std::vector<Pair> pairs;
  for (const Measurement& row : single_ended_table(electrodes, drive_skip)) {
    if (row.plus == 0) pairs.push_back({channel_offset + row.source + 1, channel_offset + row.sink + 1});
  }
  return pairs;
}

Assembler::Assembler(int electrodes, int drive_skip, int frequencies, double frame_rate, int channel_offset,
                     int well_count)
    : electrodes_(electrodes),
      frequencies_(frequencies),
      groups_((electrodes + kGroupChannels - 1) / kGroupChannels),
      channel_offset_(channel_offset),
      well_count_(well_count),
      period_ms_(1000 / frame_rate),
      pairs_(drive_pairs(electrodes, drive_skip, channel_offset)),
      volts_(static_cast<std::size_t>(frequencies) * electrodes * electrodes) {}

Assembler::Result Assembler::add(const Data& data) {
  if (well_count_ > 1 && (data.source <= channel_offset_ || data.source > channel_offset_ + electrodes_)) {
    return Result::kNothing;
  }
  const bool is_first_step = data.row == 0 && Pair{data.source, data.sink} == pairs_[0];
  frames_begun_ += is_first_step && data.group == 1 ? 1 : 0;
  const int group = data.group - 1 - channel_offset_ / kGroupChannels;
  if (group < 0 || group >= groups_) return Result::kNothing;
  last_group_seen_ |= group == groups_ - 1;

  bool cut_short = false;
  if (is_first_step && group == 0) {
    cut_short = placed_ > 0;
    placed_ = 0;
    damaged_ = false;
    orders_ = {true, true};
    steps_ms_.clear();
    last_time_ms_ = data.time_ms;
  }
  if (damaged_) return Result::kNothing;
  if (!place(data, group)) {
    placed_ = 0;
    damaged_ = true;
    return Result::kDamaged;
  }
  if (placed_ < electrodes_ * frequencies_ * groups_) return cut_short ? Result::kDamaged : Result::kNothing;
  placed_ = 0;
  return std::ranges::all_of(volts_, believable) && !clock_jumped() ? Result::kWhole : Result::kDamaged;
}

bool Assembler::place(const Data& data, int group) {
  const int pair = data.source - 1 - channel_offset_;
  if (pair < 0 || pair >= electrodes_ || data.sink != pairs_[pair].sink || data.row >= frequencies_) {
    return false;
  }
  orders_[0] &= placed_ == (pair * frequencies_ + data.row) * groups_ + group;
  orders_[1] &= placed_ == (data.row * electrodes_ + pair) * groups_ + group;
  if (!orders_[0] && !orders_[1]) return false;

  const int first = group * kGroupChannels;
  std::copy_n(data.volts.begin(), std::min(kGroupChannels, electrodes_ - first),
              volts_.begin() + (data.row * electrodes_ + pair) * electrodes_ + first);
  // The difference is taken in 32 bits, since the unit's clock wraps.
  const auto step_ms = static_cast<std::int32_t>(data.time_ms - std::exchange(last_time_ms_, data.time_ms));
  // With the frequency outermost, the other wells are driven between one frequency and the next.
  const bool follows_other_wells = well_count_ > 1 && !orders_[0] && pair == 0 && group == 0;
  steps_ms_.push_back(follows_other_wells ? 0 : std::abs(static_cast<double>(step_ms)));
  ++placed_;
  return true;
}

bool Assembler::clock_jumped() {
  // A lost frame leaves a step of at least a period. The set period alone cannot judge it, as a unit may run slower:
  // so the step must also be as long as half of the pairs take at this frame's own pace.
  const int half = electrodes_ / 2;
  std::ranges::partial_sort(steps_ms_, steps_ms_.begin() + half, std::greater{});
  return steps_ms_[0] >= std::max(0.75 * period_ms_, well_count_ * half * steps_ms_[half - 1]);
}

}  // namespace eit::sciospec
