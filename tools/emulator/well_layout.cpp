#include "tools/emulator/well_layout.h"

#include <algorithm>
#include <map>

#include "drivers/sciospec/codec.h"

namespace eit::emulator {

std::vector<ChannelRange> find_wells(const MeasurementTable& table) {
  std::map<int, int> end_by_first;
  for (const Measurement& row : table) {
    const auto [low, high] = std::minmax(row.source, row.sink);
    int& end = end_by_first[low - low % sciospec::kGroupChannels];
    end = std::max(end, high + 1);
  }
  std::vector<ChannelRange> wells;
  for (const auto [first, end] : end_by_first) {
    if (wells.empty() || first >= wells.back().end) wells.push_back({first, end});
    wells.back().end = std::max(wells.back().end, end);
  }
  return wells;
}

std::vector<std::complex<float>> WellLayout::gather(const std::vector<std::complex<float>>& unit_volts) const {
  std::vector<std::complex<float>> well_volts(value_indices.size());
  std::ranges::transform(value_indices, well_volts.begin(), [&](std::size_t index) { return unit_volts[index]; });
  return well_volts;
}

void WellLayout::scatter(const std::vector<std::complex<float>>& well_volts,
                         std::vector<std::complex<float>>& unit_volts) const {
  for (std::size_t index = 0; index < value_indices.size(); ++index) {
    unit_volts[value_indices[index]] = well_volts[index];
  }
}

std::vector<WellLayout> split_layout(const Layout& layout) {
  std::vector<WellLayout> wells;
  for (const ChannelRange range : find_wells(layout.table)) {
    WellLayout& well = wells.emplace_back(range.first, Layout{{}, layout.frequencies_hz, layout.magnitudes});
    const auto shift = [&](int channel) { return channel == kGround ? kGround : channel - range.first; };
    for (std::size_t index = 0; index < layout.size(); ++index) {
      const Measurement& row = layout.table[index % layout.table.size()];
      if (!range.contains(row.source)) continue;
      well.value_indices.push_back(index);
      if (index < layout.table.size()) {
        well.layout.table.push_back({shift(row.source), shift(row.sink), shift(row.plus), shift(row.minus)});
      }
    }
  }
  return wells;
}

}  // namespace eit::emulator
