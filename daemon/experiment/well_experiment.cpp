// A well's life cycle, and its files. well_baseline.cpp has the rest.

#include "daemon/experiment/well_experiment.h"

#include <format>
#include <utility>

#include "daemon/experiment/resume.h"
#include "daemon/experiment/settings_changes.h"
#include "drivers/transports/transport.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

/// A well that joins a running experiment may hold cells already, so it takes no baseline unasked.
WellState& find_or_add_state(SavedState& saved, const Settings& settings) {
  return saved.wells.try_emplace(settings.well, WellState{.baseline_due = false, .settings = settings.json})
      .first->second;
}

}  // namespace

WellExperiment::WellExperiment(const Settings& settings, SharedState& shared, const Store& store, Outlet& outlet,
                               Recorder& recorder, History& history)
    : settings_(settings),
      shared_(shared),
      plate_(shared.saved.plate),
      state_(find_or_add_state(shared.saved, settings)),
      store_(settings, store),
      outlet_(outlet),
      recorder_(recorder),
      history_(history),
      next_frame_(plate_.next_frame) {
  apply_settings_edits(settings, plate_, state_);
  shared.wells.push_back(this);
  if (!plate_.experiment.folder.empty()) history_.open(store_.get_directory(plate_.experiment));
}

void WellExperiment::load(const wire::Raw& measuring) {
  measuring_ = measuring;
  std::unique_lock lock(shared_.mutex);
  const wire::Experiment experiment = plate_.experiment;
  const WellState state = state_;
  lock.unlock();
  if (experiment.folder.empty()) return;

  Start start{.warm_state = store_.read_warm_state(state.baseline)};
  bool is_recovered = false;
  if (needs_baseline() && !state.baseline_due) {
    try {
      if (state.baseline.empty()) throw InputError("The experiment has no baseline.");
      start.baseline = store_.read_baseline(experiment, state.baseline, measuring);
    } catch (const InputError& error) {
      if (!state.baseline.empty()) start.baseline = store_.recover_baseline(experiment, state.baseline, measuring);
      is_recovered = start.baseline.has_value();
      if (!is_recovered) start.unfit = error.what();
    }
  }
  lock.lock();
  baseline_ = std::move(start.baseline);
  is_baseline_unsaved_ = is_recovered && !plate_.is_finished();
  baseline_problem_ = std::move(start.unfit);
  loaded_warm_state_ = std::move(start.warm_state);
}

std::string WellExperiment::resume() {
  history_.set_regions({shared_.clock.now_s(), state_.regions});
  if (plate_.is_finished()) {
    recorder_.set_image_directory(locate_experiment().folder);
  } else {
    if (state_.baseline_due) begin_gathering(state_.marked, 0);
    begin_recording();
  }
  return settings_changes(std::exchange(state_.settings, settings_.json), settings_.json);
}

bool WellExperiment::begin(bool keeps_baseline, bool was_finished) {
  const bool is_in_use = !was_finished && !find_reason_to_keep_baseline().empty();
  const std::optional<SavedBaseline> previous = std::exchange(baseline_, std::nullopt);
  // The plate map stays, since users fill it in before they start. An exclusion belonged to the last plate.
  state_.treatment.exclude_reason = state_.settings_treatment.exclude_reason;
  state_ = {.instrument = keeps_baseline ? state_.instrument : "",
            .regions = state_.regions,
            .settings_regions = state_.settings_regions,
            .settings = settings_.json,
            .treatment = state_.treatment,
            .settings_treatment = state_.settings_treatment};
  directory_problem_.clear();
  is_baseline_unsaved_ = false;
  baseline_problem_.clear();
  pending_warm_state_.clear();
  loaded_warm_state_.clear();
  ++epoch_;
  begin_gathering(false, 0);
  outlet_.forget_latest();
  history_.open(store_.get_directory(plate_.experiment));
  history_.set_regions({0, state_.regions});
  begin_recording();
  if (keeps_baseline && previous) {
    adopt_baseline({previous->id, next_frame_, 0, previous->baseline, previous->firmware});
    state_.marked = is_in_use;
  } else if (keeps_baseline) {
    baseline_problem_ = "This well had no baseline to keep.";
    is_gathering_ = state_.baseline_due = false;
  } else if (previous && !was_finished) {
    inherited_baseline_ = {previous->id, 0, 0, previous->baseline, previous->firmware};
  }
  return is_in_use;
}

void WellExperiment::begin_recording() {
  recorder_.begin(locate_experiment(), measuring_);
  recorder_.set_instrument(state_.instrument);
  if (instrument_state_) recorder_.set_instrument_state(*instrument_state_);
  recorder_.set_regions(state_.regions);
  if (baseline_) recorder_.set_baseline(baseline_->id, baseline_->first_frame, baseline_->baseline);
}

void WellExperiment::finish() {
  recorder_.end();
  is_gathering_ = false;
  ++epoch_;
}

void WellExperiment::admit_instrument(const std::string& serial_number) {
  const std::scoped_lock lock(shared_.mutex);
  if (plate_.is_finished() || serial_number.empty()) return;
  if (state_.instrument.empty()) {
    state_.instrument = serial_number;
    shared_.has_unsaved_changes = true;
  }
  if (state_.instrument != serial_number) {
    throw LinkError(std::format(
        "The instrument on {} has the serial number {}, but this experiment was measured with {}. Connect that one, or "
        "begin another experiment with `eitctl finish` and `eitctl start NAME`.",
        settings_.source->port, serial_number, state_.instrument));
  }
  recorder_.set_instrument(serial_number);
}

void WellExperiment::set_instrument_state(const InstrumentState& state) {
  const std::scoped_lock lock(shared_.mutex);
  instrument_state_ = state;
  recorder_.set_instrument_state(state);
  check_baseline_firmware();
}

std::string WellExperiment::set_regions(std::vector<Region> regions) {
  const std::vector<Region> previous = std::exchange(state_.regions, std::move(regions));
  history_.set_regions({shared_.clock.now_s(), state_.regions});
  recorder_.set_regions(state_.regions);
  return history::describe_region_changes(previous, state_.regions);
}

std::uint64_t WellExperiment::count_frame_set(std::uint64_t frame) {
  next_frame_ = frame + 1;
  return epoch_;
}

bool WellExperiment::accept_result(std::uint64_t epoch, const std::vector<Region>& objects) {
  if (epoch != epoch_ || plate_.is_finished()) return false;
  shared_.has_unsaved_changes |= std::exchange(state_.baseline_due, false) || objects.size() != state_.objects.size();
  state_.objects = objects;
  return true;
}

WellExperiment::Start WellExperiment::take_start() {
  const std::scoped_lock lock(shared_.mutex);
  return {baseline_, baseline_problem_, std::exchange(loaded_warm_state_, {})};
}

void WellExperiment::keep_warm_state(std::uint64_t epoch, std::vector<float> warm_state) {
  const std::scoped_lock lock(shared_.mutex);
  if (epoch == epoch_) pending_warm_state_ = std::move(warm_state);
}

WellExperiment::PendingWrites WellExperiment::take_pending_writes() {
  return {std::exchange(is_baseline_unsaved_, false) ? baseline_ : std::nullopt, std::exchange(inherited_baseline_, {}),
          std::exchange(pending_warm_state_, {})};
}

void WellExperiment::write_baseline(const wire::Experiment& experiment, const SavedBaseline& baseline) const {
  store_.write_baseline(experiment, baseline, measuring_);
}

void WellExperiment::detect_lost_files() {
  std::unique_lock lock(shared_.mutex);
  // A finished experiment's directory is the user's to move.
  if (plate_.is_finished()) return;
  const wire::Experiment experiment = plate_.experiment;
  const std::string baseline_id = state_.baseline;
  lock.unlock();
  const WellStore::Losses losses = store_.find_losses(experiment, baseline_id);
  lock.lock();
  if (experiment.folder != plate_.experiment.folder) return;
  is_baseline_unsaved_ |= losses.baseline && baseline_;
  shared_.has_unsaved_changes |= losses.directory || is_baseline_unsaved_;
  if (!losses.directory) return;
  directory_problem_ = std::format(
      "The experiment's directory {} was moved or deleted. It has been created again, and recording goes on there. "
      "Earlier frame sets and marks are only in the earlier .h5 files: if you have those, copy them back into it.",
      locate_experiment().folder);
  outlet_.warn("directory-lost", directory_problem_);
}

WellExperiment::Plan WellExperiment::get_plan() const {
  const std::scoped_lock lock(shared_.mutex);
  return {epoch_, plate_.phase == Phase::kRunning, plate_.is_finished(), is_gathering_, shared_.sample_count};
}

WellExperiment::Regions WellExperiment::get_regions() const {
  const std::scoped_lock lock(shared_.mutex);
  return {state_.regions, state_.objects};
}

WellPhase WellExperiment::get_phase() const {
  const std::scoped_lock lock(shared_.mutex);
  return {plate_.phase, is_gathering_};
}

std::string WellExperiment::get_directory_problem() const {
  const std::scoped_lock lock(shared_.mutex);
  return plate_.is_finished() ? "" : directory_problem_;
}

void WellExperiment::describe(wire::Status& status) const {
  status.well = get_name();
  const std::scoped_lock lock(shared_.mutex);
  if (plate_.experiment.folder.empty()) return;
  status.experiment = locate_experiment();
  status.elapsed_s = plate_.is_finished() ? plate_.finished_s : shared_.clock.now_s();
  status.baseline = baseline_ ? baseline_->id : "";
  if (status.recording.problem.empty()) status.recording.problem = shared_.save_problem;
}

wire::Experiment WellExperiment::locate_experiment() const {
  wire::Experiment experiment = plate_.experiment;
  experiment.folder = store_.get_directory(experiment);
  return experiment;
}

}  // namespace eit
