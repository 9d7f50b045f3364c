#include "daemon/views/catalog.h"

#include <algorithm>
#include <format>

#include "protocol/recording/experiment_list.h"
#include "protocol/recording/plate_directory.h"
#include "protocol/recording/reader.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "protocol/wire/wire_json.h"

namespace eit {
namespace {

/// Enough to compare two full plates.
constexpr std::size_t kMaxOpenWells = 192;

}  // namespace

std::string ExperimentCatalog::format_list_reply(const std::string& latest_id) const {
  const std::vector<ExperimentSummary> summaries = list_experiments(recordings_directory_);
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [experiment, duration_s, byte_count, wells, problem] : summaries) {
    const std::string id = std::filesystem::path(experiment.folder).filename();
    list.push_back({{"id", id},
                    {"name", experiment.name},
                    {"notes", experiment.notes},
                    {"started_ns", experiment.started_ns},
                    {"duration_s", duration_s},
                    {"bytes", byte_count},
                    {"wells", wells},
                    {"problem", problem},
                    {"current", id == latest_id}});
  }
  std::string table = format_experiment_table(summaries);
  table.pop_back();
  return dump({{"experiments", list}, {"text", table}});
}

std::filesystem::path ExperimentCatalog::find_directory(const std::string& id) const {
  const bool is_plain_name = !id.starts_with('.') && !id.contains('/') && !id.contains('\0');
  if (std::error_code ignored; is_plain_name && std::filesystem::is_directory(recordings_directory_ / id, ignored)) {
    return recordings_directory_ / id;
  }
  throw InputError(std::format("There is no experiment \"{}\". Its directory may have been moved.", id));
}

std::vector<std::shared_ptr<StoredWell>> ExperimentCatalog::open_wells(const std::string& id,
                                                                       const std::string& well_name) {
  const std::filesystem::path directory = find_directory(id);
  const std::optional<std::vector<WellTreatment>> plate = read_plate(directory);
  if (!plate && well_name.empty()) return {open_directory(directory)};
  std::vector<std::shared_ptr<StoredWell>> wells;
  for (const WellTreatment& well : plate.value_or({})) {
    // A well whose instrument never answered has no recording.
    const bool is_selected = well_name.empty() ? looks_like_recording(directory / well.well) : well.well == well_name;
    if (is_selected) wells.push_back(open_directory(directory / well.well));
  }
  if (wells.empty()) throw InputError(std::format("The experiment {} has no well \"{}\".", id, well_name));
  return wells;
}

std::shared_ptr<StoredWell> ExperimentCatalog::open_directory(const std::filesystem::path& directory) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(open_wells_, directory, &StoredWell::get_directory);
  if (found != open_wells_.end()) {
    open_wells_.splice(open_wells_.begin(), open_wells_, found);
  } else {
    open_wells_.push_front(std::make_shared<StoredWell>(directory));
    if (open_wells_.size() > kMaxOpenWells) open_wells_.pop_back();
  }
  return open_wells_.front();
}

}  // namespace eit
