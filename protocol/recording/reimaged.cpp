#include "protocol/recording/reimaged.h"

#include <algorithm>
#include <format>

#include "protocol/recording/recording_file.h"

namespace eit {

std::vector<std::filesystem::path> list_reimaged_files(const std::filesystem::path& experiment_directory) {
  std::vector<std::filesystem::path> files;
  std::error_code missing;
  for (const auto& entry :
       std::filesystem::directory_iterator(experiment_directory / kReimagedDirectoryName, missing)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (!is_hidden && entry.path().extension() == kReimagedExtension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

ReimagedSpan read_reimaged_span(const std::filesystem::path& file) {
  RecordingFile recording(file);
  const std::vector<StoredRegions> regions = recording.regions();
  const std::vector<wire::Event> events = recording.events();
  if (regions.size() != 1 || events.size() != 1 || recording.baselines().size() != 1 ||
      recording.counts().trends == 0) {
    throw InputError(std::format("{} is not a re-imaged span. Move it out of its directory.", file.string()));
  }
  return {file, regions.front(), events.front()};
}

}  // namespace eit
