#include "protocol/recording/experiment_list.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <ranges>

#include "protocol/recording/plate_directory.h"
#include "protocol/recording/reader.h"
#include "protocol/recording/recording_file.h"
#include "protocol/util/duration_text.h"

namespace eit {
namespace {

/// From the newest file that has frame sets. Throws InputError if no file can be read.
void read_newest_recording(const std::filesystem::path& directory, ExperimentSummary& summary) {
  std::string problem = "It holds no recording.";
  const std::vector<std::filesystem::path> files = list_h5_files(directory);
  for (const std::filesystem::path& path : files | std::views::reverse) {
    try {
      RecordingFile file(path);
      summary.experiment = file.description().experiment;
      problem.clear();
      const std::size_t frame_count = file.counts().frames;
      if (frame_count == 0) continue;
      summary.duration_s = file.moment(RecordingFile::Rows::kFrames, frame_count - 1).elapsed_s;
      return;
    } catch (const InputError& error) {
      if (!problem.empty()) problem = error.what();
    }
  }
  if (!problem.empty()) throw InputError(problem);
}

}  // namespace

ExperimentSummary summarize_experiment(const std::filesystem::path& directory) {
  ExperimentSummary summary;
  try {
    for (const std::filesystem::path& file : list_h5_files(directory)) {
      std::error_code error;
      const std::uintmax_t byte_count = std::filesystem::file_size(file, error);
      if (!error) summary.byte_count += byte_count;
    }
    for (const WellTreatment& well : read_plate(directory).value_or({})) summary.wells.push_back(well.well);
    read_newest_recording(directory, summary);
  } catch (const InputError& error) {
    summary.problem = error.what();
  }
  summary.experiment.folder = directory;
  return summary;
}

std::vector<ExperimentSummary> list_experiments(const std::filesystem::path& recordings_directory) {
  std::vector<ExperimentSummary> summaries;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(recordings_directory, ignored)) {
    if (entry.is_directory(ignored) && !entry.path().filename().string().starts_with('.')) {
      summaries.push_back(summarize_experiment(entry.path()));
    }
  }
  std::ranges::sort(summaries, {}, [](const ExperimentSummary& summary) {
    return std::tie(summary.experiment.started_ns, summary.experiment.folder);
  });
  return summaries;
}

std::string format_experiment_table(const std::vector<ExperimentSummary>& summaries) {
  static constexpr std::string_view kRow = "{:<25}{:>10}{:>7}{:>10}  {:<24}  {}\n";
  std::string table = std::format(kRow, "started", "duration", "wells", "MB", "name", "directory");
  for (const auto& [experiment, duration_s, byte_count, wells, problem] : summaries) {
    if (!problem.empty()) {
      table += std::format(kRow, "-", "-", "-", "-", "-", std::format("{} ({})", experiment.folder, problem));
      continue;
    }
    table += std::format(kRow, format_utc_time(experiment.started_ns), duration_text(duration_s),
                         std::max<std::size_t>(wells.size(), 1),
                         std::format("{:.1f}", 1e-6 * static_cast<double>(byte_count)),
                         experiment.name.empty() ? "(unnamed)" : experiment.name, experiment.folder);
  }
  return table;
}

std::string format_utc_time(std::int64_t unix_ns) {
  return std::format("{:%F %T} UTC", std::chrono::sys_seconds(std::chrono::seconds(unix_ns / 1'000'000'000)));
}

}  // namespace eit
