#include "daemon/experiment/resume.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "daemon/experiment/frame_counter.h"
#include "daemon/experiment/state_saver.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

void apply_region_edits(const std::vector<Region>& before, const std::vector<Region>& after,
                        std::vector<Region>& regions) {
  const auto remove = [&](const Region& named) {
    std::erase_if(regions, [&](const Region& region) { return region.name == named.name; });
  };
  for (const Region& region : before) {
    if (!std::ranges::contains(after, region)) remove(region);
  }
  for (const Region& region : after) {
    if (std::ranges::contains(before, region)) continue;
    remove(region);
    regions.push_back(region);
  }
  if (regions.size() > kMaxRegions) {
    throw InputError(std::format("With those drawn on the page, there are over {} regions. List fewer.", kMaxRegions));
  }
}

/// One directory cannot hold both an unnamed well and a plate. So such a change ends an experiment that is not in use.
void check_well_naming(const Settings& settings, SavedState& state) {
  const bool was_unnamed = state.wells.contains("");
  if (state.plate.is_finished() || was_unnamed == settings.wells.empty()) return;
  const auto is_in_use = [](const WellState& well) { return well.marked || !well.objects.empty(); };
  if (!state.plate.experiment.name.empty() || std::ranges::any_of(state.wells | std::views::values, is_in_use)) {
    throw InputError(
        std::format("The experiment in {} is running {} `wells`. Start with its settings and run `eitctl finish` "
                    "first, or give these settings another state_dir.",
                    settings.state_dir.string(), was_unnamed ? "without" : "with"));
  }
  state.plate.experiment = {};
}

}  // namespace

void load_state(const Settings& settings, const Store& store, SharedState& shared) {
  shared.saved = store.read_state().value_or(SavedState());
  PlateState& plate = shared.saved.plate;
  const bool has_experiment = !plate.experiment.folder.empty();
  const double outage_s =
      has_experiment ? seconds_between(plate.saved, ClockReading::now(), 2 * StateSaver::kPeriodS) : 0;
  if (plate.running) {
    // A failing disk may have refused every write since this state was saved.
    const auto possible_count = static_cast<std::uint64_t>(outage_s * settings.source->frame_rate);
    plate.next_frame += possible_count - std::min(possible_count, FrameCounter::kReservedFrames / 2);
  }
  plate.next_frame = FrameCounter(settings.state_dir).find_next_frame(plate.next_frame);
  if (!has_experiment) return;
  check_well_naming(settings, shared.saved);
  shared.clock.set(plate.elapsed_s + outage_s);
}

void apply_settings_edits(const Settings& settings, const PlateState& plate, WellState& state) {
  apply_region_edits(std::exchange(state.settings_regions, settings.regions), settings.regions, state.regions);
  if (settings.wells.empty()) return;
  const WellTreatment& listed = settings.wells.front().treatment;
  const WellTreatment before = std::exchange(state.settings_treatment, listed);
  if (listed == before) return;
  // After the finish, the settings describe the next plate.
  const bool keeps_exclusion = plate.is_finished() || listed.exclude_reason == before.exclude_reason;
  std::string exclude_reason = keeps_exclusion ? state.treatment.exclude_reason : listed.exclude_reason;
  state.treatment = listed;
  state.treatment.exclude_reason = std::move(exclude_reason);
}

}  // namespace eit
