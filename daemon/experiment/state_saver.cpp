#include "daemon/experiment/state_saver.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "daemon/experiment/well_experiment.h"

namespace eit {
namespace {

/// The state is also saved after this many frame sets.
constexpr std::uint64_t kSavePeriodFrames = 128;

/// In the order of the settings, and then the wells that have been removed from them.
std::vector<WellTreatment> collect_plate_map(const SharedState& shared) {
  std::vector<WellTreatment> wells;
  const auto add = [&](const std::string& name) {
    if (name.empty() || std::ranges::contains(wells, name, &WellTreatment::well)) return;
    wells.push_back(shared.saved.wells.at(name).treatment);
  };
  for (const WellExperiment* well : shared.wells) add(well->get_name());
  std::ranges::for_each(shared.saved.wells | std::views::keys, add);
  return wells;
}

}  // namespace

void StateSaver::save() {
  const std::scoped_lock saving(mutex_);
  if (const std::scoped_lock lock(shared_.mutex); !shared_.is_open) return;
  detect_lost_files();
  write_changes();
}

void StateSaver::detect_lost_files() {
  bool is_intact = false;
  try {
    is_intact = store_.restore_directory();
    for (WellExperiment* well : shared_.wells) well->detect_lost_files();
  } catch (const std::system_error&) {
    is_intact = false;  // The write that follows reports the error.
  }
  const std::scoped_lock lock(shared_.mutex);
  shared_.has_unsaved_changes |= !is_intact;
}

void StateSaver::write_changes() {
  std::unique_lock lock(shared_.mutex);
  PlateState& plate = shared_.saved.plate;
  const bool is_due = plate.next_frame - saved_frame_ >= kSavePeriodFrames ||
                      (!plate.is_finished() && shared_.clock.now_s() - plate.elapsed_s >= kPeriodS) ||
                      std::ranges::any_of(shared_.wells, &WellExperiment::has_pending_warm_state);
  if (!std::exchange(shared_.has_unsaved_changes, false) && !is_due) return;
  plate.elapsed_s = shared_.clock.now_s();
  plate.saved = ClockReading::now();
  saved_frame_ = plate.next_frame;
  SavedState state = shared_.saved;
  if (plate.running) state.plate.next_frame += FrameCounter::kReservedFrames;
  const std::vector<WellTreatment> plate_map = collect_plate_map(shared_);
  std::vector<WellExperiment::PendingWrites> writes(shared_.wells.size());
  std::ranges::transform(shared_.wells, writes.begin(), &WellExperiment::take_pending_writes);
  lock.unlock();

  std::string problem;
  try {
    frame_counter_.write_bound(state.plate.next_frame);
    // Before the state, so that the state never names a baseline or a plate that is not there.
    store_.update_plate_map(state.plate, plate_map);
    for (const auto& [well, pending] : std::views::zip(shared_.wells, writes)) {
      if (pending.baseline) well->write_baseline(state.plate.experiment, *pending.baseline);
    }
    store_.write_state(state);
    for (const auto& [well, pending] : std::views::zip(shared_.wells, writes)) {
      if (pending.inherited_baseline) well->write_baseline(state.plate.experiment, *pending.inherited_baseline);
      if (pending.warm_state.empty()) continue;
      well->get_store().write_warm_state(state.wells.at(well->get_name()).baseline, pending.warm_state);
    }
  } catch (const std::system_error& error) {
    problem = std::format("Cannot save the experiment's state: {}.", error.what());
  }

  lock.lock();
  shared_.save_problem = problem;
  if (problem.empty()) return;
  shared_.has_unsaved_changes = true;
  for (const auto& [well, pending] : std::views::zip(shared_.wells, writes)) {
    if (pending.baseline) well->mark_baseline_unsaved();
  }
}

}  // namespace eit
