#include "tools/emulator/plate.h"

#include <algorithm>
#include <utility>

namespace eit::emulator {

Plate::Plate(Factory make_specimen, int first_channel) : make_specimen_(std::move(make_specimen)) {
  specimens_.emplace(first_channel, make_specimen_(first_channel, 0));
}

void Plate::prepare(const Layout& layout, double current_a, double frame_rate) {
  std::vector<WellLayout> wells = split_layout(layout);
  for (std::size_t index = 0; index < wells.size(); ++index) {
    const int first_channel = wells[index].first_channel;
    if (!specimens_.contains(first_channel)) specimens_.emplace(first_channel, make_specimen_(first_channel, index));
    specimens_.at(first_channel)->prepare(wells[index].layout, current_a, frame_rate);
  }
  wells_ = std::move(wells);
  value_count_ = layout.size();
}

bool Plate::ready() const {
  return std::ranges::all_of(wells_,
                             [&](const WellLayout& well) { return specimens_.at(well.first_channel)->ready(); });
}

std::vector<std::complex<float>> Plate::measure(std::uint64_t frame) {
  std::vector<std::complex<float>> volts(value_count_);
  for (const WellLayout& well : wells_) well.scatter(specimens_.at(well.first_channel)->measure(frame), volts);
  return volts;
}

}  // namespace eit::emulator
