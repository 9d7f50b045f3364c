#include "daemon/burst/stage.h"

#include <format>
#include <optional>
#include <utility>

#include "daemon/burst/average.h"
#include "recon/preprocess/health/inspector.h"

namespace eit {
namespace {

/// A burst is averaged far faster than it is measured, so these wait only while the machine is overloaded.
constexpr std::size_t kQueuedBurstsPerWell = 64;

}  // namespace

BurstStage::BurstStage(WellSessions& wells, std::function<void(std::size_t, Acquired)> add_frame_set)
    : wells_(wells), add_frame_set_(std::move(add_frame_set)), bursts_(kQueuedBurstsPerWell * wells.size()) {}

void BurstStage::submit(std::size_t well_index, AcquiredBurst burst) {
  const auto dropped = bursts_.push({well_index, std::move(burst)});
  if (dropped) wells_[dropped->first].monitor.count(&wire::Counters::dropped);
}

void BurstStage::run(const std::stop_token& stop) {
  std::vector<std::optional<Inspector>> inspectors(wells_.size());  // Continuous measurement never needs one.
  std::vector<std::string> previous_reasons(wells_.size());
  while (!stop.stop_requested() || bursts_.size() > 0) {
    auto taken = bursts_.take(decltype(bursts_)::kInOrder, stop.stop_requested() ? std::stop_token() : stop);
    if (!taken) continue;
    WellSession& well = wells_[taken->item.first];
    auto& [header, frames, epoch, arrived] = taken->item.second;
    std::optional<Inspector>& inspector = inspectors[well.index];
    if (!inspector) inspector.emplace(well.settings.sensor, wire::layout_of(header));
    BurstAverage average = average_burst(*inspector, header.frequencies_hz.size(), frames);
    header.burst = std::move(average.statistics);
    well.data_path.add_averaged_frame_set(header, average.volts);
    const std::string& reason = average.rejection_reason;
    if (std::exchange(previous_reasons[well.index], reason) != reason && !reason.empty()) {
      well.outlet.warn("burst", std::format("Frame set {} is the mean of {} of its burst's {} frames. {}", header.frame,
                                            header.burst.sound_frame_count, header.burst.frame_count, reason));
    }
    add_frame_set_(well.index,
                   {{header.frame, header.acquired_ns, std::move(average.volts)}, header.elapsed_s, epoch, arrived});
  }
}

}  // namespace eit
