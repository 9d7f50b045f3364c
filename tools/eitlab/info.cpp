#include "tools/eitlab/info.h"

#include <algorithm>
#include <format>
#include <iostream>

#include "protocol/recording/experiment_list.h"
#include "protocol/recording/marks.h"
#include "protocol/recording/plate_directory.h"
#include "protocol/recording/reader.h"
#include "protocol/util/duration_text.h"

namespace eit {
namespace {

void print_field(std::string_view name, const std::string& value) {
  if (!value.empty()) std::println(std::cout, "{:<16}{}", name, value);
}

void print_recording_info(const std::filesystem::path& path) {
  RecordingReader reader(path, RecordingReader::Access::kReadOnly);
  const Description& description = reader.description();
  const wire::Experiment& experiment = description.experiment;
  const std::size_t frame_count = reader.frame_count();
  print_field("experiment", experiment.name.empty() ? "(unnamed)" : experiment.name);
  print_field("well", description.well);
  print_field("notes", experiment.notes);
  print_field("started", format_utc_time(experiment.started_ns));
  if (frame_count > 0) print_field("duration", duration_text(reader.frame_moment(frame_count - 1).elapsed_s));
  print_field("instrument", description.instrument);
  print_field("frequencies", comma_list(description.layout.frequencies_hz) + " Hz");
  print_field("files", std::to_string(reader.parts().size()));
  print_field("frame sets", std::to_string(frame_count));
  print_field("stored images", std::to_string(reader.image_count()));
  print_field("baselines", comma_list(reader.baselines(), &StoredBaseline::id));
  for (const wire::Event& event : reader.events()) {
    if (event.kind != kMarkKind && event.kind != kMarkEditedKind) continue;
    print_field(event.kind,
                std::format("{} ({}): {}", format_utc_time(event.time_ns), duration_text(event.elapsed_s), event.text));
  }
}

bool holds_recording_files(const std::filesystem::path& directory) {
  return std::ranges::any_of(list_h5_files(directory), [&](const std::filesystem::path& file) {
    return std::filesystem::equivalent(file.parent_path(), directory);
  });
}

}  // namespace

void print_info(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return print_recording_info(path);
  if (const auto wells = read_plate(path)) {
    for (const WellTreatment& well : *wells) {
      try {
        print_recording_info(path / well.well);
      } catch (const InputError& error) {
        print_field("well", well.well);
        print_field("problem", error.what());
      }
      print_field("treatment", well.treatment);
      if (!std::isnan(well.dose)) print_field("dose", std::format("{:g} {}", well.dose, well.dose_unit));
      print_field("excluded", well.exclude_reason);
      std::cout << '\n';
    }
    return;
  }
  if (holds_recording_files(path)) return print_recording_info(path);
  const std::vector<ExperimentSummary> summaries =
      list_experiments(std::filesystem::is_directory(path / "recordings") ? path / "recordings" : path);
  if (std::ranges::none_of(summaries, [](const ExperimentSummary& summary) { return summary.problem.empty(); })) {
    throw InputError(
        std::format("{} holds no recording. Give a state directory, or an experiment's directory.", path.string()));
  }
  std::cout << format_experiment_table(summaries);
}

}  // namespace eit
