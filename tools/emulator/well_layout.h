#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "protocol/types/frame_set.h"

namespace eit::emulator {

/// The channels of one well, from 0.
struct ChannelRange {
  int first = 0;  ///< The first of a channel group.
  int end = 0;    ///< After the last one that is driven.

  [[nodiscard]] bool contains(int channel) const { return channel >= first && channel < end; }
};

/// The wells that the table's drive pairs imply, by channel. Channel groups that one pair spans belong to one well.
std::vector<ChannelRange> find_wells(const MeasurementTable& table);

/// One well's part of a unit's layout.
struct WellLayout {
  int first_channel = 0;
  Layout layout;                           ///< With channels counted from `first_channel`.
  std::vector<std::size_t> value_indices;  ///< For each value of `layout`, its index in the unit's frame.

  [[nodiscard]] std::vector<std::complex<float>> gather(const std::vector<std::complex<float>>& unit_volts) const;
  void scatter(const std::vector<std::complex<float>>& well_volts, std::vector<std::complex<float>>& unit_volts) const;
};

/// Each row goes to the well of its drive pair.
std::vector<WellLayout> split_layout(const Layout& layout);

}  // namespace eit::emulator
