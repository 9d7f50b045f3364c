#include "daemon/experiment/store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cctype>
#include <format>

#include "protocol/recording/plate_directory.h"
#include "protocol/util/durable.h"
#include "protocol/wire/versioned_json.h"

namespace eit {

// clang-format off
template <> inline constexpr auto wire::kFields<ClockReading> = std::tuple{
    Field{"boot_id", &ClockReading::boot_id, Presence::kRequired},
    Field{"boot_s", &ClockReading::boot_s, Presence::kRequired},
    Field{"unix_ns", &ClockReading::unix_ns, Presence::kRequired}};

template <> inline constexpr auto wire::kFields<PlateState> = std::tuple{
    Field{"experiment", &PlateState::experiment, Presence::kRequired},
    Field{"running", &PlateState::running, Presence::kRequired},
    Field{"next_frame", &PlateState::next_frame, Presence::kRequired},
    Field{"finished_s", &PlateState::finished_s},
    Field{"elapsed_s", &PlateState::elapsed_s, Presence::kRequired},
    Field{"saved", &PlateState::saved, Presence::kRequired}};

template <> inline constexpr auto wire::kFields<WellState> = std::tuple{
    Field{"instrument", &WellState::instrument, Presence::kRequired},
    Field{"baseline", &WellState::baseline, Presence::kRequired},
    Field{"baseline_due", &WellState::baseline_due, Presence::kRequired},
    Field{"marked", &WellState::marked, Presence::kRequired},
    Field{"regions", &WellState::regions, Presence::kRequired},
    Field{"settings_regions", &WellState::settings_regions, Presence::kRequired},
    Field{"objects", &WellState::objects, Presence::kRequired},
    Field{"settings", &WellState::settings, Presence::kRequired},
    Field{"treatment", &WellState::treatment},
    Field{"settings_treatment", &WellState::settings_treatment}};
// clang-format on

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// Version 1 has an unnamed well's keys beside the plate's. Version 2 has `wells`.
constexpr int kSingleWellStateVersion = 1;
constexpr int kPlateStateVersion = 2;

SavedState parse_state(const json& object) {
  SavedState state{.plate = object.get<PlateState>()};
  if (object.at("paused").get<bool>()) state.plate.phase = Phase::kPaused;
  if (object.at("finished").get<bool>()) state.plate.phase = Phase::kFinished;
  if (!object.contains("finished_s")) state.plate.finished_s = state.plate.elapsed_s;
  if (object.at("format_version") == kPlateStateVersion) {
    object.at("wells").get_to(state.wells);
  } else {
    object.get_to(state.wells[""]);
  }
  return state;
}

std::string format_state(const SavedState& state) {
  json object = state.plate;
  object["paused"] = state.plate.phase == Phase::kPaused;
  object["finished"] = state.plate.is_finished();
  const bool is_single_well = state.wells.size() == 1 && state.wells.contains("");
  object.update(is_single_well ? json(state.wells.at("")) : json{{"wells", state.wells}});
  return dump_versioned_json(std::move(object), is_single_well ? kSingleWellStateVersion : kPlateStateVersion, 2);
}

void update_exclusions(const fs::path& directory, const std::vector<WellTreatment>& wells) try {
  const std::vector<WellTreatment> stored = read_plate(directory).value_or(std::vector<WellTreatment>());
  std::vector<WellTreatment> updated = stored;
  for (WellTreatment& entry : updated) {
    const auto well = std::ranges::find(wells, entry.well, &WellTreatment::well);
    if (well != wells.end()) entry.exclude_reason = well->exclude_reason;
  }
  if (updated != stored) write_plate(directory, updated);
} catch (const InputError& error) {
  throw std::system_error(std::make_error_code(std::errc::bad_message), error.what());
}

}  // namespace

Store::Store(fs::path directory) : directory_(std::move(directory)) {
  try {
    if (lock_directory()) return;
  } catch (const std::system_error& error) {
    throw InputError(
        std::format("Cannot keep the state in {}: {}. Set state_dir to a local folder that this user can write.",
                    directory_.string(), error.code().message()));
  }
  throw InputError(
      std::format("Another eitd is using {}. Stop it, or give each its own state_dir.", directory_.string()));
}

bool Store::lock_directory() {
  const fs::path path = directory_ / "lock";
  create_folders_durably(directory_);
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0660));
  if (!file || ::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return false;
    throw std::system_error(errno, std::generic_category(), path.string());
  }
  lock_ = std::move(file);
  lock_watch_.emplace(path);
  return true;
}

bool Store::restore_directory() {
  if (lock_watch_->is_lost() && !lock_directory()) {
    throw std::system_error(EBUSY, std::generic_category(), "another eitd has locked " + directory_.string());
  }
  return fs::exists(directory_ / "state.json");
}

bool Store::has_recordings() const {
  std::error_code missing;
  return !fs::is_empty(get_recordings_directory(), missing) && !missing;
}

wire::Experiment Store::make_experiment(const std::string& name, const std::string& notes) const {
  wire::Experiment experiment{.name = name, .notes = notes, .started_ns = wire::unix_ns()};
  std::string label = name.empty() ? "unnamed" : name;
  std::ranges::replace_if(label, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0 && c != '-'; }, '_');
  const std::chrono::sys_seconds started(std::chrono::seconds(experiment.started_ns / 1'000'000'000));
  const std::string stem = std::format("{:%Y%m%dT%H%M%SZ}-{}", started, label);
  experiment.folder = stem;
  std::error_code unreadable;
  for (int number = 2; fs::exists(get_directory(experiment), unreadable); ++number) {
    experiment.folder = std::format("{}-{}", stem, number);
  }
  return experiment;
}

std::optional<SavedState> Store::read_state() const {
  const fs::path file = directory_ / "state.json";
  if (!fs::exists(file)) return std::nullopt;
  try {
    return read_versioned_json(file, kPlateStateVersion, parse_state);
  } catch (const InputError& error) {
    throw InputError(std::format(
        "{} Restore it, or move it away to start a new experiment with a new baseline. The recordings stay either way.",
        error.what()));
  }
}

void Store::write_state(const SavedState& state) const {
  const wire::Experiment& experiment = state.plate.experiment;
  if (!state.plate.is_finished()) {
    const fs::path directory = get_directory(experiment);
    create_folders_durably(directory);
    if (!experiment.notes.empty() && !fs::exists(directory / "notes.txt")) {
      write_durably(directory / "notes.txt", experiment.notes + '\n');
    }
  }
  write_durably(directory_ / "state.json", format_state(state));
}

void Store::update_plate_map(const PlateState& plate, const std::vector<WellTreatment>& wells) {
  const fs::path directory = get_directory(plate.experiment);
  const bool exists = fs::exists(directory / kPlateFileName);
  if (wells.empty() || (exists && wells == written_plate_map_)) return;
  if (!plate.is_finished()) {
    write_plate(directory, wells);
  } else if (exists) {  // A finished experiment's directory is the user's to move.
    update_exclusions(directory, wells);
  }
  written_plate_map_ = wells;
}

}  // namespace eit
