#include "daemon/requests.h"

#include <algorithm>
#include <format>
#include <thread>

#include "config/regions_section.h"
#include "config/wells_section.h"
#include "daemon/mark_requests.h"
#include "daemon/plate_requests.h"
#include "daemon/request_text.h"
#include "daemon/systemd.h"
#include "daemon/views/earlier_requests.h"
#include "protocol/types/driver_descriptor.h"
#include "protocol/types/image_set.h"
#include "protocol/util/checksum.h"
#include "protocol/util/error.h"
#include "protocol/wire/wire_json.h"

namespace eit {
namespace {

constexpr std::size_t kMaxNotesBytes = 16 << 10;
constexpr Range kSeconds{0, 1e9};

Reply make_text_reply(const std::string& text) { return {dump({{"text", text}})}; }

class Requests {
 public:
  Requests(const Settings& settings, Experiment& experiment, WellSessions& wells, const Reporter& reporter)
      : settings_(settings),
        experiment_(experiment),
        wells_(wells),
        reporter_(reporter),
        catalog_(std::make_shared<ExperimentCatalog>(settings.state_dir / "recordings")),
        marks_(std::make_shared<MarkRequests>(experiment, wells)) {}

  Reply operator()(std::string_view text, Access access) const {
    try {
      if (text.size() > kMaxRequestBytes) {
        throw InputError(std::format("A request may have {} bytes.", kMaxRequestBytes));
      }
      return dispatch(Section::parse(std::string(text), "The request"), access);
    } catch (const std::exception& error) {
      return {.json = dump({{"error", error.what()}}), .refused = true};
    }
  }

 private:
  struct Command {
    std::string_view name;
    Access needs;
    std::vector<std::string_view> keys;  ///< Besides `command` and `experiment`. History checks its own.
    Reply (Requests::*handle)(const Section&) const;
  };

  [[nodiscard]] Reply dispatch(const Section& request, Access access) const {
    using enum Access;
    static const std::vector<Command> kCommands{
        {"status", kView, {"well"}, &Requests::get_status},
        {"settings", kView, {"well"}, &Requests::get_settings},
        {"mask", kView, {"well"}, &Requests::get_mask},
        {"image", kView, {"well", "elapsed_s"}, &Requests::get_image},
        {"trend", kView, {"well"}, &Requests::get_trend},
        {"spheroids", kView, {"well"}, &Requests::get_spheroids},
        {"trends", kView, {}, &Requests::get_trends},
        {"events", kView, {}, &Requests::get_events},
        {"regions", kView, {"well"}, &Requests::get_regions},
        {"marks", kView, {"well"}, &Requests::get_marks},
        {"verdicts", kView, {"well", "elapsed_s", "frequency_hz"}, &Requests::get_verdicts},
        {"experiments", kView, {"well"}, &Requests::get_experiments},
        {"plate", kView, {}, &Requests::get_plate_map},
        {"start", kControl, {"name", "notes", "keep_baseline", "force"}, &Requests::start_experiment},
        {"finish", kControl, {}, &Requests::finish_experiment},
        {"baseline", kControl, {"well", "wells", "force", "restore", "recording"}, &Requests::change_baseline},
        {"mark", kControl, {"well", "wells", "text", "ago_s", "time_ns", "elapsed_s"}, &Requests::add_mark},
        {"correct-mark", kControl, {"well", "id", "text", "time_ns"}, &Requests::edit_mark<false>},
        {"withdraw-mark", kControl, {"well", "id"}, &Requests::edit_mark<true>},
        {"pause", kControl, {}, &Requests::pause_experiment},
        {"resume", kControl, {}, &Requests::resume_experiment},
        {"sample", kControl, {}, &Requests::request_sample},
        {"set-regions", kControl, {"well", "regions"}, &Requests::set_regions},
        {"set-plate-map", kControl, {"wells", "csv"}, &Requests::set_plate_map},
        {"exclude", kControl, {"well", "reason"}, &Requests::exclude_well},
        {"include", kControl, {"well"}, &Requests::include_well}};
    std::vector<std::string_view> names(kCommands.size());
    std::ranges::transform(kCommands, names.begin(), &Command::name);
    Command command = *std::ranges::find(kCommands, request.choice("command", names), &Command::name);
    if (command.needs == kControl && access != kControl) {
      throw InputError(std::format("This connection may only view, and `{}` needs control.", command.name));
    }
    command.keys.insert(command.keys.end(), {"command", "experiment"});
    if (command.name != "trends" && command.name != "events") request.allow(command.keys);
    if (names_earlier_experiment(request) && command.name != "experiments" && !command.name.ends_with("-mark")) {
      if (command.needs == kControl) experiment_.require_latest(request.text("experiment"));
      return answer_earlier_request(*catalog_, command.name, request, wells_.front().outlet.get_run_id());
    }
    return (this->*command.handle)(request);
  }

  [[nodiscard]] bool names_earlier_experiment(const Section& request) const {
    return !request.is_blank("experiment") && request.text("experiment") != experiment_.get_id();
  }

  /// As it would be published, but outside the count of its topic.
  template <class Header>
  [[nodiscard]] Reply make_message(const Header& header, std::span<const float> array = {}) const {
    return {wire::encode(header, {wells_.front().outlet.get_run_id(), 0, wire::unix_ns()}),
            std::string(bytes_of(array))};
  }

  [[nodiscard]] std::shared_ptr<const Result> get_latest_result(const Section& request) const {
    const WellSession& well = find_requested_well(request, wells_);
    auto result = well.outlet.get_latest();
    if (result) return result;
    throw InputError("There is no image yet. " + well.monitor.status(Clock::now(), well.experiment.get_phase()).reason);
  }

  [[nodiscard]] Reply get_status(const Section& request) const {
    return make_message(request.is_blank("well") ? reporter_.get_status()
                                                 : reporter_.get_well_status(find_requested_well(request, wells_)));
  }

  [[nodiscard]] Reply get_settings(const Section& request) const {
    const bool is_for_plate = request.is_blank("well");
    const WellSession& well = is_for_plate ? wells_.front() : find_requested_well(request, wells_);
    return {format_settings_reply(
        {is_for_plate ? settings_ : well.settings, well.monitor.frequencies_hz(), well.monitor.measures_spheroids()})};
  }

  [[nodiscard]] Reply get_mask(const Section& /*request*/) const {
    const Grid grid{settings_.imaging.grid};
    std::string inside(grid.size * grid.size, 0);
    for (const int pixel : grid.inside_pixels()) inside[pixel] = 1;
    return {dump({{"shape", {grid.size, grid.size}}, {"dtype", "uint8"}}), inside};
  }

  [[nodiscard]] Reply get_image(const Section& request) const {
    if (!request.has("elapsed_s")) {
      const auto result = get_latest_result(request);
      return make_message(result->header, result->pixels);
    }
    WellSession& well = find_requested_well(request, wells_);
    auto stored = well.recorder.image_near(request.number("elapsed_s", kSeconds));
    if (!stored) throw InputError("No stored image can be read.");
    stored->header.well = well.settings.well;
    return make_message(stored->header, stored->pixels);
  }

  [[nodiscard]] Reply get_spheroids(const Section& request) const {
    const auto result = get_latest_result(request);
    if (!result->spheroids) throw InputError("Spheroids are measured only in a well, in time difference.");
    return make_message(*result->spheroids);
  }

  [[nodiscard]] Reply get_trend(const Section& request) const {
    return make_message(get_latest_result(request)->trend);
  }

  [[nodiscard]] Reply get_trends(const Section& request) const {
    return {find_requested_well(request, wells_).history.trends(request)};
  }

  [[nodiscard]] Reply get_events(const Section& request) const {
    return {find_requested_well(request, wells_).history.events(request)};
  }

  [[nodiscard]] Reply get_regions(const Section& request) const {
    const WellSession& well = find_requested_well(request, wells_);
    const auto [regions, objects] = well.experiment.get_regions();
    return {format_regions_reply(well.history, regions, objects)};
  }

  [[nodiscard]] Reply get_marks(const Section& request) const {
    return {format_marks_reply(find_requested_well(request, wells_).history)};
  }

  [[nodiscard]] Reply get_verdicts(const Section& request) const {
    const WellSession& well = find_requested_well(request, wells_);
    return {format_verdicts_reply(well.history, well.get_image_setup(), request,
                                  find_withholding_reason(reporter_.get_well_status(well)))};
  }

  [[nodiscard]] Reply get_experiments(const Section& /*request*/) const {
    return {catalog_->format_list_reply(experiment_.get_id())};
  }

  [[nodiscard]] Reply get_plate_map(const Section& /*request*/) const {
    return {dump({{"wells", experiment_.get_plate_map()}})};
  }

  [[nodiscard]] Reply start_experiment(const Section& request) const {
    const std::string name = read_nonblank_text(request, "name", kMaxNameBytes);
    if (name != one_line(name)) request.fail("name", "must be one line of text.");
    const std::string notes = request.has("notes") ? read_limited_text(request, "notes", kMaxNotesBytes) : "";
    return make_text_reply(
        experiment_.start(name, notes, request.boolean("keep_baseline", false), request.boolean("force", false)));
  }

  [[nodiscard]] Reply finish_experiment(const Section& /*request*/) const {
    return reply_once_stopped(experiment_.finish());
  }

  [[nodiscard]] Reply change_baseline(const Section& request) const {
    const std::vector<WellExperiment*> wells = select_requested_wells(request, wells_);
    const bool restores = request.boolean("restore", false);
    if (!request.has("recording")) {
      return make_text_reply(restores ? experiment_.restore_baseline(wells)
                                      : experiment_.request_baseline(wells, request.boolean("force", false)));
    }
    if (restores) request.fail("recording", "and restore are both given. Keep one.");
    const std::filesystem::path recording = request.text("recording");
    if (!recording.is_absolute()) request.fail("recording", "must be a full path on the daemon's machine.");
    return make_text_reply(experiment_.import_baseline(wells, recording));
  }

  [[nodiscard]] Reply add_mark(const Section& request) const { return make_text_reply(marks_->add_mark(request)); }

  template <bool kIsWithdrawal>
  [[nodiscard]] Reply edit_mark(const Section& request) const {
    if (!names_earlier_experiment(request)) return make_text_reply(marks_->edit_mark(request, kIsWithdrawal));
    return make_text_reply(
        marks_->edit_earlier_mark(request, kIsWithdrawal, catalog_->open_wells(request.text("experiment"), "")));
  }

  [[nodiscard]] Reply pause_experiment(const Section& /*request*/) const {
    return reply_once_stopped(experiment_.set_paused(true));
  }

  [[nodiscard]] Reply resume_experiment(const Section& /*request*/) const {
    return make_text_reply(experiment_.set_paused(false));
  }

  [[nodiscard]] Reply request_sample(const Section& /*request*/) const {
    return make_text_reply(experiment_.request_sample());
  }

  [[nodiscard]] Reply set_regions(const Section& request) const {
    WellSession& well = find_requested_well(request, wells_);
    return make_text_reply(experiment_.set_regions(well.experiment, read_regions(request, well.settings.sensor)));
  }

  [[nodiscard]] Reply set_plate_map(const Section& request) const {
    return make_text_reply(experiment_.edit_plate_map(std::bind_front(apply_plate_map_request, std::cref(request))));
  }

  [[nodiscard]] Reply set_exclusion(const Section& request, const std::string& reason) const {
    const std::size_t index = find_requested_well(request, wells_).index;
    return make_text_reply(experiment_.edit_plate_map([&](auto& wells) { wells[index].exclude_reason = reason; }));
  }

  [[nodiscard]] Reply exclude_well(const Section& request) const {
    const std::string reason = read_label(request, "reason");
    if (reason.empty()) request.fail("reason", "is missing. Say why the well is excluded.");
    return set_exclusion(request, reason);
  }

  [[nodiscard]] Reply include_well(const Section& request) const { return set_exclusion(request, ""); }

  /// Someone may be about to reach into a well, so the answer waits for every instrument to stop.
  [[nodiscard]] Reply reply_once_stopped(const std::string& text) const {
    using namespace std::chrono_literals;
    const std::string_view limitation = find_driver(settings_.source->driver).stop_limitation;
    if (!limitation.empty()) return make_text_reply(std::format("{} {}", text, limitation));
    const auto is_current_on = [&] { return std::ranges::any_of(wells_, &Monitor::current_on, &WellSession::monitor); };
    const auto deadline = Clock::now() + 1500ms;
    while (is_current_on() && Clock::now() < deadline) std::this_thread::sleep_for(10ms);
    return make_text_reply(text + (is_current_on() ? " The instrument has not confirmed a stop: current may still flow."
                                                   : " The current is off."));
  }

  const Settings& settings_;
  Experiment& experiment_;
  WellSessions& wells_;
  const Reporter& reporter_;
  // Shared, since an Answer is copied.
  std::shared_ptr<ExperimentCatalog> catalog_;
  std::shared_ptr<MarkRequests> marks_;
};

}  // namespace

Answer make_answer(const Settings& settings, Experiment& experiment, WellSessions& wells, const Reporter& reporter) {
  return Requests(settings, experiment, wells, reporter);
}

}  // namespace eit
