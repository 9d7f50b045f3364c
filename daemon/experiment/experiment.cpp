// The experiment's life cycle. commands.cpp has the commands for chosen wells.

#include "daemon/experiment/experiment.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <utility>

#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {

void Experiment::open() {
  std::unique_lock lock(shared_.mutex);
  if (plate_.experiment.folder.empty()) {
    const bool has_no_state = plate_.saved.boot_id.empty();
    lock.unlock();
    const bool is_state_lost = has_no_state && store_.has_recordings();
    wire::Experiment experiment = store_.make_experiment("", "");
    lock.lock();
    begin(std::move(experiment), false);
    if (is_state_lost) {
      get_outlets(shared_.wells)
          .warn("state-lost",
                "There are recordings here but no state.json, so this is a new experiment with a new baseline. "
                "Whatever is in the well will not show.");
    }
  } else {
    resume();
  }
  plate_.running = shared_.is_open = shared_.has_unsaved_changes = true;
  lock.unlock();
  save();
}

void Experiment::resume() {
  std::map<std::string, std::vector<WellExperiment*>> wells_by_changes;
  for (WellExperiment* well : shared_.wells) wells_by_changes[well->resume()].push_back(well);
  if (plate_.is_finished()) return;
  spdlog::info("The experiment's folder is {}", get_directory());
  get_outlets(shared_.wells)
      .warn("outage", std::format("Going on with {}, after {} {} ago.", get_title(),
                                  plate_.running ? "a crash or a power cut about" : "a stop",
                                  duration_text(shared_.clock.now_s() - plate_.elapsed_s)));
  wells_by_changes.erase("");
  for (const auto& [changes, wells] : wells_by_changes) {
    get_outlets(wells).warn(
        "settings",
        std::format("The settings have changed, so trends may not compare with earlier ones: {}.", changes));
  }
}

bool Experiment::begin(wire::Experiment experiment, bool keeps_baseline) {
  const bool was_finished = plate_.is_finished();
  experiment.started_ns = wire::unix_ns();
  plate_ = {.experiment = std::move(experiment), .running = true, .next_frame = plate_.next_frame};
  std::erase_if(shared_.saved.wells, [&](const auto& entry) {
    return !std::ranges::contains(shared_.wells, entry.first, &WellExperiment::get_name);
  });
  bool is_in_use = false;
  for (WellExperiment* well : shared_.wells) is_in_use |= well->begin(keeps_baseline, was_finished);
  shared_.clock.set(0);  // After the wells have judged their baselines' ages.
  spdlog::info("The experiment's folder is {}", get_directory());
  get_outlets(shared_.wells).announce("started", std::format("Started {}.", get_title()));
  return is_in_use;
}

void Experiment::close(const std::string& reason) {
  {
    const std::scoped_lock lock(shared_.mutex);
    if (!shared_.is_open) return;
    get_outlets(shared_.wells).record("stopped", reason);
    plate_.running = false;
    shared_.has_unsaved_changes = true;
  }
  save();
}

void Experiment::save() {
  saver_.save();
  std::string problem;
  for (WellExperiment* well : shared_.wells) {
    try {
      well->get_history().flush();
    } catch (const std::system_error& error) {
      problem = error.what();
    }
  }
  if (!is_history_failing_.exchange(!problem.empty()) && !problem.empty()) {
    spdlog::warn("Cannot save the trends' history: {}.", problem);
  }
}

std::string Experiment::commit(const std::function<std::string()>& change) {
  std::unique_lock lock(shared_.mutex);
  require_open();
  std::string text = change();
  shared_.has_unsaved_changes = true;
  lock.unlock();
  save();
  // All recorders write at once, and share one timeout.
  const auto deadline = std::chrono::steady_clock::now() + Recorder::kFlushTimeout;
  for (WellExperiment* well : shared_.wells) well->get_recorder().flush({});
  for (WellExperiment* well : shared_.wells) well->get_recorder().flush(deadline);
  lock.lock();
  if (shared_.save_problem.empty()) return text;
  return std::format("{} But it would not survive a restart. {}", text, shared_.save_problem);
}

std::string Experiment::start(const std::string& name, const std::string& notes, bool keep_baseline, bool force) {
  const std::scoped_lock starting(starting_);
  wire::Experiment experiment = store_.make_experiment(name, notes);
  return commit([&] {
    const bool needs_baseline = shared_.wells.front()->needs_baseline();
    const bool keeps_baseline = keep_baseline && needs_baseline;
    check_start(keeps_baseline, force);
    if (!plate_.is_finished()) {
      get_outlets(shared_.wells).announce("finished", std::format("Finished {}, to start {}.", get_title(), name));
    }
    const bool is_in_use = begin(std::move(experiment), keeps_baseline);
    std::string text = std::format("Started {}, in {}.", name, get_directory());
    if (keeps_baseline) {
      const std::string lacking =
          comma_list(shared_.wells | std::views::filter(std::not_fn(&WellExperiment::has_baseline)) |
                         std::ranges::to<std::vector>(),
                     &WellExperiment::get_name);
      return text + " It keeps the baseline." +
             (lacking.empty() ? "" : " These wells had none, and get no images until you take one: " + lacking + ".");
    }
    if (!needs_baseline) return text;
    return std::format(
        "{} Its baseline is being taken: keep the cells out until images come.{}", text,
        is_in_use ? " If they are in already, `eitctl baseline --restore` then brings back the earlier one." : "");
  });
}

std::string Experiment::finish() {
  return commit([&] {
    require_running();
    const std::string text = std::format("Finished {} after {}.", get_title(), duration_text(shared_.clock.now_s()));
    get_outlets(shared_.wells).announce("finished", text);
    plate_.phase = Phase::kFinished;
    plate_.finished_s = shared_.clock.now_s();
    for (WellExperiment* well : shared_.wells) well->finish();
    return std::format("{} Its files are in {}.", text, get_directory());
  });
}

std::string Experiment::set_paused(bool paused) {
  return commit([&]() -> std::string {
    require_running();
    const Phase phase = paused ? Phase::kPaused : Phase::kRunning;
    if (std::exchange(plate_.phase, phase) == phase) return paused ? "Already paused." : "Not paused.";
    std::string text = paused ? "Paused." : "Resumed.";
    get_outlets(shared_.wells).announce(paused ? "paused" : "resumed", text);
    if (!paused || std::ranges::none_of(shared_.wells, &WellExperiment::is_gathering)) return text;
    for (WellExperiment* well : shared_.wells) {
      if (well->is_gathering()) well->cancel_baseline("measuring was paused before it was complete");
    }
    return text + " That calls off the baseline, which was not complete; `eitctl baseline` takes it again.";
  });
}

std::string Experiment::request_sample() {
  const std::scoped_lock lock(shared_.mutex);
  if (plate_.phase == Phase::kPaused) throw InputError("Measuring is paused. Resume it first.");
  ++shared_.sample_count;
  return "Measuring now.";
}

std::string Experiment::get_id() const {
  const std::scoped_lock lock(shared_.mutex);
  return plate_.experiment.folder;
}

void Experiment::require_latest(const std::string& id) const {
  const std::scoped_lock lock(shared_.mutex);
  if (id == plate_.experiment.folder) return;
  throw InputError(std::format("Nothing was done: that experiment is no longer the latest, which is {}.", get_title()));
}

wire::Event Experiment::make_event(const std::string& kind, const std::string& text) const {
  const std::scoped_lock lock(shared_.mutex);
  require_open();
  return {kind, text, wire::unix_ns(), shared_.clock.now_s()};
}

void Experiment::require_open() const {
  if (!shared_.is_open) throw InputError("The daemon is still starting; `eitctl status` says what it waits for.");
}

void Experiment::require_running() const {
  if (plate_.is_finished()) throw InputError("No experiment is running. Begin one with `eitctl start NAME`.");
}

OutletGroup Experiment::get_outlets(Wells wells) const {
  OutletGroup group{.is_whole_plate = wells.size() == shared_.wells.size()};
  for (const WellExperiment* well : wells) group.outlets.push_back(&well->get_outlet());
  return group;
}

std::string Experiment::get_title() const {
  return plate_.experiment.name.empty() ? "an unnamed experiment" : plate_.experiment.name;
}

std::string Experiment::get_directory() const { return store_.get_directory(plate_.experiment); }

}  // namespace eit
