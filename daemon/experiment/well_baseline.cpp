// The state machine of a well's baseline.

#include <format>
#include <utility>

#include "daemon/experiment/well_experiment.h"
#include "daemon/reimaging/request.h"
#include "protocol/types/image_set.h"
#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

/// Until then, and while the image stays this faint, an unmarked well counts as still free of cells.
constexpr double kSettingUpS = 600;
constexpr float kFaint = 0.03F;

/// A baseline that an outage has put off for longer might be taken over cells.
constexpr double kOverdueS = 120;

constexpr const char* kNoImage = "there is no image to show that the well is empty";

}  // namespace

void WellExperiment::begin_gathering(bool is_marked, double requested_s) {
  is_gathering_ = needs_baseline();
  is_marked_since_request_ = is_marked;
  requested_s_ = requested_s;
}

void WellExperiment::request_baseline() {
  begin_gathering(false, shared_.clock.now_s());
  ++epoch_;
}

void WellExperiment::cancel_baseline(std::string_view cause) {
  const std::string text = std::format("The baseline was called off, since {}, and cells may have gone in.", cause);
  outlet_.warn("baseline-called-off", text + (baseline_ ? " The earlier one stays." : ""));
  if (!baseline_) baseline_problem_ = text;
  is_gathering_ = state_.baseline_due = false;
  ++epoch_;
  shared_.has_unsaved_changes = true;
}

void WellExperiment::cancel_interrupted_baseline() {
  const std::scoped_lock lock(shared_.mutex);
  // A daemon that nobody has asked for anything may wait any time for its first instrument.
  const bool is_requested = !plate_.experiment.name.empty() || !state_.baseline_due;
  const bool is_overdue = is_requested && shared_.clock.now_s() - requested_s_ > kOverdueS;
  if (is_gathering_ && (is_marked_since_request_ || is_overdue)) {
    cancel_baseline("measuring was interrupted before it was complete");
  }
}

void WellExperiment::adopt_baseline(SavedBaseline baseline) {
  recorder_.set_baseline(baseline.id, baseline.first_frame, baseline.baseline);
  state_.baseline = baseline.id;
  state_.baseline_due = state_.marked = is_gathering_ = false;
  baseline_ = std::move(baseline);
  baseline_problem_.clear();
  pending_warm_state_.clear();
  shared_.has_unsaved_changes = is_baseline_unsaved_ = true;
}

std::optional<std::string> WellExperiment::keep_baseline(std::uint64_t epoch, std::uint64_t first_frame,
                                                         const Baseline& baseline) {
  const std::scoped_lock lock(shared_.mutex);
  if (epoch != epoch_) return std::nullopt;
  adopt_baseline({make_baseline_id(), first_frame, shared_.clock.now_s(), baseline,
                  instrument_state_.value_or(InstrumentState{}).firmware});
  return state_.baseline;
}

void WellExperiment::reject_baseline() {
  const std::scoped_lock lock(shared_.mutex);
  baseline_.reset();
}

void WellExperiment::check_baseline_firmware() {
  if (!baseline_ || !instrument_state_ || baseline_->firmware == instrument_state_->firmware) return;
  const auto describe_firmware = [](const std::string& version) { return version.empty() ? "unknown" : version; };
  baseline_problem_ = std::format(
      "The baseline was taken with the instrument's firmware {}, which is now {}, and their values do not compare.",
      describe_firmware(baseline_->firmware), describe_firmware(instrument_state_->firmware));
  baseline_.reset();
  ++epoch_;
}

std::string WellExperiment::find_reason_to_keep_baseline() const {
  if (!baseline_) return "";
  if (std::string evidence = find_evidence_of_cells(); !evidence.empty()) return evidence;
  const double age_s = shared_.clock.now_s() - baseline_->elapsed_s;
  if (age_s > kSettingUpS) return std::format("the baseline is {} old", duration_text(age_s));
  return outlet_.get_latest() ? "" : kNoImage;
}

std::string WellExperiment::find_evidence_of_cells() const {
  if (!baseline_) return "";
  if (state_.marked) return "a mark has been made since the baseline";
  const std::shared_ptr<const Result> latest = outlet_.get_latest();
  // Without an image since a restart, nothing is known. After a baseline of this run, the first image is merely due.
  if (!latest) return baseline_->id.starts_with(outlet_.get_run_id()) ? "" : kNoImage;
  const bool has_objects = latest->spheroids && !latest->spheroids->spheroids.empty();
  return has_objects || peak(latest->pixels) > kFaint ? "the image shows something in the well" : "";
}

SavedBaseline WellExperiment::read_earlier_baseline() const {
  std::unique_lock lock(shared_.mutex);
  const wire::Experiment experiment = plate_.experiment;
  const double before_s = baseline_ ? baseline_->elapsed_s : shared_.clock.now_s();
  lock.unlock();
  std::optional<SavedBaseline> earlier = store_.find_earlier_baseline(experiment, before_s, measuring_);
  return earlier ? *std::move(earlier)
                 : throw InputError("This experiment has no earlier baseline that fits the settings.");
}

SavedBaseline WellExperiment::read_recorded_baseline(const std::filesystem::path& recording) const {
  SavedBaseline baseline = store_.import_baseline(recording, measuring_);
  baseline.elapsed_s = shared_.clock.now_s();  // So that a restore goes back to the one that it replaces.
  baseline.id.clear();
  return baseline;
}

void WellExperiment::check_stored_baseline(const SavedBaseline& baseline) const {
  if (!instrument_state_ || baseline.firmware == instrument_state_->firmware) return;
  throw InputError("The earlier baseline was taken with other firmware in the instrument, and cannot be used.");
}

void WellExperiment::use_stored_baseline(SavedBaseline baseline) {
  if (baseline.id.empty()) baseline.id = make_baseline_id();
  baseline.first_frame = next_frame_;
  adopt_baseline(std::move(baseline));
  state_.marked = true;
  ++epoch_;
}

void WellExperiment::request_reimaging() const {
  std::unique_lock lock(shared_.mutex);
  if (!baseline_ || !settings_.recording.enabled) return;
  const ReimagingRequest request{baseline_->id, baseline_->first_frame, shared_.clock.now_s()};
  const std::filesystem::path directory = store_.get_directory(plate_.experiment);
  lock.unlock();
  recorder_.flush();
  write_reimaging_request(directory, request);
}

std::string WellExperiment::make_baseline_id() {
  return std::format("{}-{}", outlet_.get_run_id(), ++shared_.baseline_count);
}

}  // namespace eit
