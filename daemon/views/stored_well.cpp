#include "daemon/views/stored_well.h"

#include <spdlog/spdlog.h>

#include "config/imaging_section.h"
#include "config/secrets.h"
#include "protocol/recording/reader.h"

namespace eit {

StoredWell::StoredWell(std::filesystem::path directory) : directory_(std::move(directory)) {
  RecordingReader reader(directory_, RecordingReader::Access::kReadOnly);
  const Description& description = reader.description();
  settings_.sensor = description.sensor;
  settings_.json = redact_secrets(description.settings);
  const Section recorded = Section::parse(settings_.json, "The recording's settings");
  if (recorded.has("imaging")) settings_.imaging = read_imaging(recorded.section("imaging"), std::nullopt);
  if (reader.trend_count() > 0) setup_.frequencies_hz = reader.trends(reader.trend_count() - 1).front().frequencies_hz;
  setup_.measures_spheroids = reader.spheroid_fit_count() > 0;
  if (const std::vector<StoredRegions> changes = reader.regions(); !changes.empty()) regions_ = changes.back().regions;

  status_.state = wire::DaemonState::kFinished;
  status_.well = description.well;
  status_.method = settings_.imaging.method;
  status_.instrument = description.instrument;
  status_.experiment = description.experiment;
  status_.experiment.folder = directory_;
  if (reader.frame_count() > 0) status_.elapsed_s = reader.frame_moment(reader.frame_count() - 1).elapsed_s;

  history_.open(directory_);
  repair_thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      history_.repair([] {}, stop);
      history_.update_from_recordings([] {}, stop);
    } catch (const std::exception& error) {
      spdlog::warn("Cannot check or rebuild the history of {}: {}", directory_.string(), error.what());
    }
  });
}

wire::Status StoredWell::make_status() const {
  wire::Status status = status_;
  status.verdict = summarize_verdicts(history_.judge(setup_.make_verdict_query()));
  return status;
}

std::optional<StoredImage> StoredWell::find_image(double elapsed_s) {
  const std::scoped_lock lock(image_mutex_);
  return image_finder_.nearest(directory_, elapsed_s, std::chrono::seconds(5));
}

}  // namespace eit
