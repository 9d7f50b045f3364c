// The commands that concern chosen wells: baselines, marks, regions and the plate map.

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <utility>

#include "daemon/experiment/experiment.h"
#include "daemon/recorder/late_batch.h"
#include "daemon/systemd.h"
#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

constexpr const char* kErasureWarning =
    "A baseline taken over cells erases them from every later image, which looks like a kill.";

/// Calls `action` for each well, and names the well in an InputError.
void for_each_well(Experiment::Wells wells, const std::function<void(WellExperiment&)>& action) {
  for (WellExperiment* well : wells) {
    try {
      action(*well);
    } catch (const InputError& error) {
      throw InputError(prefix_with_wells({well->get_name()}, error.what()));
    }
  }
}

std::string describe_treatment(const WellTreatment& well) {
  const std::string dose = std::isnan(well.dose) ? "no dose"
                                                 : std::format("dose {:g}{}{}", well.dose,
                                                               well.dose_unit.empty() ? "" : " ", well.dose_unit);
  return std::format("{}, {}, {}", well.treatment.empty() ? "no treatment" : well.treatment, dose,
                     well.exclude_reason.empty() ? "included" : std::format("excluded ({})", well.exclude_reason));
}

}  // namespace

void Experiment::check_start(bool keeps_baseline, bool force) const {
  if (!plate_.is_finished() && !plate_.experiment.name.empty()) {
    throw InputError(std::format("{} is still running. End it first, with `finish`.", plate_.experiment.name));
  }
  if (keeps_baseline && std::ranges::none_of(shared_.wells, &WellExperiment::has_baseline)) {
    const std::string& problem = shared_.wells.front()->get_baseline_problem();
    throw InputError(std::format("There is no baseline to keep. {}{}Start without that option.", problem,
                                 problem.empty() ? "" : " "));
  }
  if (keeps_baseline || force || plate_.is_finished()) return;
  for_each_well(shared_.wells, [](const WellExperiment& well) {
    const std::string evidence = well.is_gathering() ? "" : well.find_evidence_of_cells();
    if (evidence.empty()) return;
    throw InputError(std::format(
        "The well may hold cells: {}. {} If they are in, keep the baseline (`eitctl start NAME --keep-baseline`). "
        "If the well holds none, force it (`eitctl start NAME --force`).",
        evidence, kErasureWarning));
  });
}

void Experiment::require_baseline_mode() const {
  require_running();
  if (!shared_.wells.front()->needs_baseline()) throw InputError("Frequency difference uses no baseline.");
}

std::string Experiment::request_baseline(Wells wells, bool force) {
  return commit([&] {
    require_baseline_mode();
    if (plate_.phase == Phase::kPaused) throw InputError("Measuring is paused. Resume it first.");
    for_each_well(wells, [&](const WellExperiment& well) {
      const std::string reason = force || well.is_gathering() ? "" : well.find_reason_to_keep_baseline();
      if (reason.empty()) return;
      throw InputError(
          std::format("The experiment is under way: {}. {} A change of medium needs none. If the well holds no cells, "
                      "force it (`eitctl baseline --force`).",
                      reason, kErasureWarning));
    });
    std::ranges::for_each(wells, &WellExperiment::request_baseline);
    return std::format("Taking a baseline from the next {} frame sets.", settings_.imaging.baseline_frames);
  });
}

std::string Experiment::replace_baselines(Wells wells, const std::function<SavedBaseline(const WellExperiment&)>& read,
                                          const std::function<std::string(const SavedBaseline&)>& describe) {
  const std::scoped_lock starting(starting_);
  {
    const std::scoped_lock lock(shared_.mutex);
    require_open();
    require_baseline_mode();
  }
  std::vector<SavedBaseline> baselines;
  for_each_well(wells, [&](const WellExperiment& well) { baselines.push_back(read(well)); });
  return commit([&] {
    require_running();
    for (const auto& [well, baseline] : std::views::zip(wells, baselines)) well->check_stored_baseline(baseline);
    for (const auto& [well, baseline] : std::views::zip(wells, baselines)) {
      well->use_stored_baseline(baseline);
      well->get_outlet().announce("baseline", describe(baseline));
    }
    return describe(baselines.front());
  });
}

std::string Experiment::restore_baseline(Wells wells) {
  std::string text =
      replace_baselines(wells, &WellExperiment::read_earlier_baseline, [](const SavedBaseline& baseline) {
        return std::format("Went back to the baseline taken {} into the experiment.",
                           duration_text(baseline.elapsed_s));
      });
  try {
    std::ranges::for_each(wells, &WellExperiment::request_reimaging);
  } catch (const std::system_error& error) {
    return std::format("{} The time in between cannot be imaged again: {}.", text, error.what());
  }
  return settings_.recording.enabled ? text + " The time in between is being imaged again." : text;
}

std::string Experiment::import_baseline(Wells wells, const std::filesystem::path& recording) {
  return replace_baselines(
      wells, [&](const WellExperiment& well) { return well.read_recorded_baseline(recording); },
      [&](const SavedBaseline&) { return std::format("Took the baseline of the recording {}.", recording.string()); });
}

std::string Experiment::add_mark(Wells wells, const wire::Event& mark) {
  return commit([&] {
    require_running();
    const OutletGroup outlets = get_outlets(wells);
    spdlog::info(outlets.add_well_names("Mark: " + one_line(mark.text)));
    outlets.add(mark);
    std::ranges::for_each(wells, &WellExperiment::add_mark);
    const bool is_gathering = std::ranges::any_of(wells, &WellExperiment::is_gathering);
    return std::format("Marked at {} into the experiment.{}", duration_text(mark.elapsed_s),
                       is_gathering ? " The baseline is not complete: cells that go in now will not show." : "");
  });
}

std::string Experiment::add_mark_edit(Wells wells, const std::vector<wire::Event>& events) {
  // No experiment starts meanwhile, so a finished one stays finished.
  const std::scoped_lock starting(starting_);
  std::unique_lock lock(shared_.mutex);
  if (plate_.is_finished()) {
    const wire::Experiment experiment = plate_.experiment;
    lock.unlock();
    for (const WellExperiment* well : wells)
      record_late_batch(well->get_store().get_directory(experiment), {.events = events});
    lock.lock();
  }
  const OutletGroup outlets = get_outlets(wells);
  spdlog::info(outlets.add_well_names(one_line(events.back().text)));
  for (const wire::Event& event : events) outlets.add(event);
  lock.unlock();
  return commit([&] { return events.back().text; });
}

std::string Experiment::set_regions(WellExperiment& well, std::vector<Region> regions) {
  const std::string names = comma_list(regions, &Region::name);
  wire::Event event =
      make_event("regions", std::format("Following {}.", names.empty() ? "the well and the objects in it" : names));
  std::optional<wire::Experiment> finished;
  std::string text = commit([&] {
    event.text.insert(0, well.set_regions(regions));
    well.get_outlet().announce(event.kind, event.text);
    if (plate_.is_finished()) finished = plate_.experiment;
    return event.text;
  });
  if (finished) {
    record_late_batch(well.get_store().get_directory(*finished),
                      {.regions = {{event.elapsed_s, std::move(regions)}}, .events = {event}});
  }
  return text;
}

std::vector<WellTreatment> Experiment::collect_treatments() const {
  if (settings_.wells.empty()) return {};
  return {std::from_range, shared_.wells | std::views::transform(&WellExperiment::get_treatment)};
}

std::vector<WellTreatment> Experiment::get_plate_map() const {
  const std::scoped_lock lock(shared_.mutex);
  return collect_treatments();
}

std::string Experiment::edit_plate_map(const std::function<void(std::vector<WellTreatment>&)>& edit) {
  return commit([&]() -> std::string {
    if (settings_.wells.empty()) throw InputError("There is no plate map, since the settings have no `wells`.");
    std::vector<WellTreatment> treatments = collect_treatments();
    edit(treatments);
    std::vector<std::string> changed_names;
    for (const auto& [well, treatment] : std::views::zip(shared_.wells, treatments)) {
      if (treatment == well->get_treatment()) continue;
      well->get_outlet().announce(
          "plate-map", std::format("The plate map has changed from {} to {}.",
                                   describe_treatment(well->get_treatment()), describe_treatment(treatment)));
      well->set_treatment(treatment);
      changed_names.push_back(well->get_name());
    }
    if (changed_names.empty()) return "The plate map is unchanged.";
    return std::format(
        "Changed the plate map of {}.{}", comma_list(changed_names),
        plate_.is_finished() ? " Exclusions apply to the finished experiment, and all else to the next one." : "");
  });
}

}  // namespace eit
