#include "daemon/experiment/well_store.h"

#include <spdlog/spdlog.h>

#include <format>

#include "config/source_section.h"
#include "daemon/experiment/recovery.h"
#include "protocol/recording/plate_directory.h"
#include "protocol/util/durable.h"
#include "protocol/wire/versioned_json.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int kBaselineFormatVersion = 1;
constexpr std::size_t kMaxWarmStateBytes = 256 << 20;
constexpr std::string_view kBaselinePrefix = "baseline-";

/// The settings that a baseline's voltages depend on. The rest of the sensor's only say how to draw them.
json describe_conditions(const Settings& settings, const wire::Raw& measuring) {
  return {{"sensor.shape", settings.sensor.shape == Sensor::Shape::kWell ? "well" : "disc"},
          {"sensor.diameter_mm", settings.sensor.diameter_mm},
          {"sensor.electrodes", settings.sensor.electrodes},
          {"sensor.channel_map", settings.sensor.channel_map},
          {"the well's first_channel", settings.source->channel_offsets.front() + 1},
          {"source.driver's table", measuring.table},
          {"source.drive_skip", measuring.drive_skip},
          {"source.frequencies_hz", measuring.frequencies_hz},
          {"source.current_a", measuring.current_a},
          {"source.gain", settings.source->gain},
          {"source.adc_range_v", settings.source->adc_range_v},
          {"source.switch_type", settings.source->switch_type},
          {"source.amplitude_mv", settings.source->amplitude_mv ? json(*settings.source->amplitude_mv) : json()}};
}

void require_same_conditions(const json& then, const json& now, std::string_view remedy) {
  for (const auto& [key, value] : then.items()) {
    if (now.value(key, value) == value) continue;
    throw InputError(std::format("The baseline was taken with {} {}, which is now {}. {}", key, value.dump(),
                                 now.at(key).dump(), remedy));
  }
}

/// Throws InputError unless a recording's voltages were measured under the present conditions.
void check_recorded_conditions(const Description& recorded, const Settings& settings, const wire::Raw& measuring) {
  constexpr std::string_view kRemedy = "Give a recording that was measured with the present settings.";
  const Section root = Section::parse(recorded.settings, "The recording's settings");
  Settings original{.sensor = recorded.sensor,
                    .source = read_source(root.section("source"), recorded.sensor, kCurrentA.high)};
  if (root.has("wells")) {
    original.source->channel_offsets = {root.sections("wells").at(0).integer("first_channel", {1, 1e3}, 1) - 1};
  }
  wire::Raw recorded_header = measuring;
  recorded_header.frequencies_hz = recorded.layout.frequencies_hz;
  recorded_header.current_a = recorded.current_a;
  require_same_conditions(describe_conditions(original, recorded_header), describe_conditions(settings, measuring),
                          kRemedy);
  if (recorded.layout != wire::layout_of(measuring)) {
    throw InputError(std::format("The baseline was taken with another drive pattern. {}", kRemedy));
  }
}

json describe_warm_state_owner(const Settings& settings, const std::string& baseline_id) {
  const json all = json::parse(settings.json);
  return {baseline_id, all.at("sensor"), all.value("imaging", json())};
}

std::string make_baseline_file_name(const std::string& id) { return std::format("{}{}.json", kBaselinePrefix, id); }

}  // namespace

fs::path WellStore::get_directory(const wire::Experiment& experiment) const {
  return settings_.well.empty() ? store_.get_directory(experiment) : store_.get_directory(experiment) / settings_.well;
}

WellStore::Losses WellStore::find_losses(const wire::Experiment& experiment, const std::string& baseline_id) {
  const fs::path directory = get_directory(experiment);
  const bool is_watched = directory_watch_ && directory_watch_->get_path() == directory;
  const Losses losses{
      .directory = is_watched && directory_watch_->is_lost(),
      .baseline = !baseline_id.empty() && !fs::exists(directory / make_baseline_file_name(baseline_id))};
  if (losses.directory || !is_watched) {
    create_folders_durably(directory);
    directory_watch_.emplace(directory);
  }
  return losses;
}

SavedBaseline WellStore::read_baseline(const wire::Experiment& experiment, const std::string& id,
                                       const wire::Raw& measuring) const {
  const fs::path file = get_directory(experiment) / make_baseline_file_name(id);
  return read_versioned_json(file, kBaselineFormatVersion, [&](const json& object) {
    require_same_conditions(object.at("conditions"), describe_conditions(settings_, measuring),
                            "Put that back and restart to go on.");
    SavedBaseline saved{id, object.at("first_frame"), object.at("elapsed_s")};
    saved.firmware = object.value("firmware", "");
    object.at("frames").get_to(saved.baseline.frames);
    object.at("faults").get_to(saved.baseline.faults);
    for (const json& value : object.at("volts")) saved.baseline.mean.volts.emplace_back(value.at(0), value.at(1));
    return saved;
  });
}

std::optional<SavedBaseline> WellStore::recover_baseline(const wire::Experiment& experiment, const std::string& id,
                                                         const wire::Raw& measuring) const {
  // The experiment's directory may have been renamed.
  for (const fs::path& directory : {get_directory(experiment), store_.get_recordings_directory()}) {
    std::optional<RecordedBaseline> found = find_recorded_baseline(directory, id);
    if (!found) continue;
    try {
      check_recorded_conditions(found->description, settings_, measuring);
    } catch (const InputError&) {
      continue;
    }
    spdlog::info("Recovered the baseline from {}.", found->file.string());
    if (found->description.experiment.started_ns != experiment.started_ns) found->saved.elapsed_s = 0;
    return std::move(found->saved);
  }
  return std::nullopt;
}

SavedBaseline WellStore::import_baseline(fs::path recording, const wire::Raw& measuring) const {
  if (read_plate(recording)) {
    if (settings_.well.empty()) {
      throw InputError(std::format("{} holds a plate. Give the directory of one of its wells.", recording.string()));
    }
    recording /= settings_.well;
  }
  std::optional<RecordedBaseline> found = find_recorded_baseline(recording, std::nullopt);
  if (!found) {
    throw InputError(
        std::format("{} is no recording with a baseline, or the daemon cannot read it.", recording.string()));
  }
  check_recorded_conditions(found->description, settings_, measuring);
  return std::move(found->saved);
}

std::optional<SavedBaseline> WellStore::find_earlier_baseline(const wire::Experiment& experiment, double before_s,
                                                              const wire::Raw& measuring) const {
  std::optional<SavedBaseline> best;
  for (const fs::path& file : fs::directory_iterator(get_directory(experiment))) {
    const std::string id = file.stem().string().erase(0, kBaselinePrefix.size());
    if (file.filename() != make_baseline_file_name(id)) continue;
    try {
      SavedBaseline saved = read_baseline(experiment, id, measuring);
      // A restored baseline has a later first frame than the undone one.
      const bool is_later =
          !best || std::tie(saved.first_frame, saved.elapsed_s) > std::tie(best->first_frame, best->elapsed_s);
      if (saved.elapsed_s < before_s && is_later) best = std::move(saved);
    } catch (const InputError&) {
      continue;
    }
  }
  return best;
}

void WellStore::write_baseline(const wire::Experiment& experiment, const SavedBaseline& saved,
                               const wire::Raw& measuring) const {
  json volts = json::array();
  for (const std::complex<float> value : saved.baseline.mean.volts) volts.push_back({value.real(), value.imag()});
  const fs::path directory = get_directory(experiment);
  create_folders_durably(directory);
  write_durably(directory / make_baseline_file_name(saved.id),
                dump_versioned_json({{"conditions", describe_conditions(settings_, measuring)},
                                     {"firmware", saved.firmware},
                                     {"first_frame", saved.first_frame},
                                     {"elapsed_s", saved.elapsed_s},
                                     {"frames", saved.baseline.frames},
                                     {"faults", saved.baseline.faults},
                                     {"volts", volts}},
                                    kBaselineFormatVersion));
}

fs::path WellStore::get_warm_state_file() const {
  return store_.get_state_directory() / (settings_.well.empty() ? "warm.cbor" : "warm-" + settings_.well + ".cbor");
}

std::vector<float> WellStore::read_warm_state(const std::string& baseline_id) const {
  const fs::path file = get_warm_state_file();
  try {
    const json object = json::from_cbor(read_bytes(file, checked_file_size(file, kMaxWarmStateBytes)));
    if (object.at("owner") == describe_warm_state_owner(settings_, baseline_id)) return object.at("values");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the network learns it again within seconds.
  }
  return {};
}

void WellStore::write_warm_state(const std::string& baseline_id, const std::vector<float>& warm_state) const {
  std::string bytes;
  json::to_cbor({{"owner", describe_warm_state_owner(settings_, baseline_id)}, {"values", warm_state}}, bytes);
  write_durably(get_warm_state_file(), bytes);
}

}  // namespace eit
