#include "recon/preprocess/health/channels.h"

#include <algorithm>
#include <cmath>

#include "recon/math/median.h"
#include "recon/preprocess/health/faults.h"

namespace eit {
namespace {

/// Of the typical channel's swing.
constexpr double kStuckSwing = 0.05;

/// Readings at the end of the range agree to this share.
constexpr float kSameReading = 0.004F;
/// One such reading may be chance, unless it agrees to this share.
constexpr float kIdentical = 1e-4F;
constexpr float kNearTop = 0.25F;

float size_of(std::complex<float> value) {
  return std::sqrt(value.real() * value.real() + value.imag() * value.imag());
}

}  // namespace

Channels::Channels(const MeasurementTable& wired, int electrodes, const Exclusions& exclusions)
    : channels_(electrodes) {
  for (int index = 0; index < std::ssize(wired); ++index) {
    const Measurement& row = wired[index];
    if (row.plus >= electrodes || exclusions.is_missing(index) || exclusions.is_noisy(row)) continue;
    const std::pair drive{row.source, row.sink};
    if (drives_.empty() || drives_.back() != drive) drives_.push_back(drive);
    const auto driven = [&](int electrode) { return electrode == row.source || electrode == row.sink; };
    if (row.minus != kGround) {
      if (driven(row.plus) || driven(row.minus)) continue;
      for (const int electrode : {row.plus, row.minus}) channels_[electrode].differential.push_back(index);
    } else if (driven(row.plus)) {
      channels_[row.plus].driven.push_back(index);
    } else {
      channels_[row.plus].idle.push_back({index, static_cast<int>(drives_.size()) - 1});
    }
  }
}

std::vector<int> Channels::stuck(const Volts& volts) const {
  std::vector<double> swings;
  swings.reserve(channels_.size());
  std::vector<float> readings;
  for (const Channel& channel : channels_) {
    if (channel.idle.size() < 4) return {};
    readings.clear();
    for (const Reading& reading : channel.idle) readings.push_back(volts[reading.row].real());
    // Between the quartiles, since one poor contact moves every other channel far under its own drives.
    std::ranges::sort(readings);
    const std::size_t quarter = readings.size() / 4;
    swings.push_back(readings[readings.size() - 1 - quarter] - readings[quarter]);
  }
  const double least = kStuckSwing * median(swings);
  std::vector<int> electrodes;
  for (int electrode = 0; electrode < std::ssize(swings); ++electrode) {
    if (swings[electrode] < least) electrodes.push_back(electrode);
  }
  return electrodes;
}

std::vector<int> Channels::clipped(const Volts& volts, const Faults& faults) const {
  struct Sign {
    int drive;
    float gap;
  };
  std::vector<std::vector<Sign>> signs(channels_.size());
  std::vector<std::size_t> high(drives_.size());
  for (std::size_t electrode = 0; electrode < channels_.size(); ++electrode) {
    const Channel& channel = channels_[electrode];
    float top = 0;
    float top_real = 0;
    for (const int row : channel.driven) {
      top = std::max(top, size_of(volts[row]));
      top_real = std::max(top_real, std::abs(volts[row].real()));
    }
    if (is_bad(faults[electrode]) || top_real == 0) continue;
    bool beyond = false;
    for (const auto [row, drive] : channel.idle) {
      if (is_bad(faults[drives_[drive].first]) || is_bad(faults[drives_[drive].second])) continue;
      // An instrument limits the size, and a file may limit each part.
      const float size = size_of(volts[row]) / top - 1;
      const float real = std::abs(volts[row].real()) / top_real - 1;
      const float gap = std::min(std::abs(size), std::abs(real));
      if (gap < kSameReading) signs[electrode].push_back({drive, gap});
      if (size > -kNearTop) ++high[drive];
      beyond = beyond || std::min(size, real) > kSameReading;
    }
    if (beyond) signs[electrode].clear();
  }

  // A sink with a poor contact lifts the whole medium, and no channel is to blame for that.
  const auto flooded = [&](std::size_t count) { return 2 * count > channels_.size(); };
  const bool all_flooded = 2 * std::ranges::count_if(high, flooded) > std::ssize(high);
  std::vector<int> electrodes;
  for (int electrode = 0; electrode < std::ssize(signs); ++electrode) {
    std::vector<Sign>& own = signs[electrode];
    if (!all_flooded) std::erase_if(own, [&](const Sign& sign) { return flooded(high[sign.drive]); });
    if (own.size() > 1 || (own.size() == 1 && own[0].gap < kIdentical)) electrodes.push_back(electrode);
  }
  return electrodes;
}

bool Channels::is_outside_neighbours(const Volts& volts, int electrode, const Faults& faults,
                                     double gain_tolerance) const {
  const auto electrode_count = static_cast<int>(channels_.size());
  const auto find_good_neighbour = [&](int step) -> const std::vector<Reading>& {
    int neighbour = (electrode + step) % electrode_count;
    while (is_bad(faults[neighbour])) neighbour = (neighbour + step) % electrode_count;
    return channels_[neighbour].idle;
  };
  const std::vector<Reading>& next = find_good_neighbour(1);
  const std::vector<Reading>& previous = find_good_neighbour(electrode_count - 1);
  int drive_count = 0;
  int outside_count = 0;
  for (const auto [row, drive] : channels_[electrode].idle) {
    const auto one = std::ranges::find(next, drive, &Reading::drive);
    const auto other = std::ranges::find(previous, drive, &Reading::drive);
    if (one == next.end() || other == previous.end()) continue;
    if (is_bad(faults[drives_[drive].first]) || is_bad(faults[drives_[drive].second])) continue;
    const double midpoint = (volts[one->row].real() + volts[other->row].real()) / 2;
    const double gap = std::abs(volts[one->row].real() - volts[other->row].real());
    ++drive_count;
    if (std::abs(volts[row].real() - midpoint) > 0.75 * gap + gain_tolerance * std::abs(midpoint)) ++outside_count;
  }
  return outside_count >= 2 && 4 * outside_count >= drive_count;
}

bool Channels::flat_topped(const Volts& volts, int electrode) const {
  std::vector<float> sizes;
  for (const Reading& reading : channels_[electrode].idle) sizes.push_back(std::abs(volts[reading.row].real()));
  for (const int row : channels_[electrode].differential) sizes.push_back(std::abs(volts[row].real()));
  if (sizes.empty()) return false;
  const float least = (1 - kSameReading) * std::ranges::max(sizes);
  const auto at_top = std::ranges::count_if(sizes, [&](float size) { return size > least; });
  return at_top > (channels_[electrode].idle.empty() ? 4 : 2) && at_top < std::ssize(sizes);
}

}  // namespace eit
