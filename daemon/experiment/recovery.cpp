#include "daemon/experiment/recovery.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "protocol/recording/reader.h"
#include "protocol/recording/recording_file.h"

namespace eit {
namespace {

std::vector<std::filesystem::path> list_recordings(const std::filesystem::path& directory) try {
  return list_h5_files(directory);
} catch (const InputError&) {
  return {};
}

/// The elapsed time of the file's last frame set before `frame`, or else of its first; 0 if it has none.
double find_elapsed_s(RecordingFile& file, std::uint64_t frame) {
  const std::size_t frame_count = file.counts().frames;
  if (frame_count == 0) return 0;
  const auto get_moment = [&](std::size_t index) { return file.moment(RecordingFile::Rows::kFrames, index); };
  const auto indices = std::views::iota(std::size_t{1}, frame_count);
  const auto end = std::ranges::partition_point(indices, [&](auto index) { return get_moment(index).frame < frame; });
  return get_moment(end - indices.begin()).elapsed_s;
}

}  // namespace

std::optional<RecordedBaseline> find_recorded_baseline(const std::filesystem::path& directory,
                                                       const std::optional<std::string>& id) {
  for (const std::filesystem::path& path : list_recordings(directory)) {
    try {
      RecordingFile file(path);
      for (StoredBaseline& stored : file.baselines()) {
        if (id && stored.id != id) continue;
        const double elapsed_s = find_elapsed_s(file, stored.first_frame);
        return RecordedBaseline{{stored.id, stored.first_frame, elapsed_s, std::move(stored.baseline),
                                 file.description().instrument_state.firmware},
                                file.description(),
                                path};
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> find_last_recorded_frame(const std::filesystem::path& recordings_directory) {
  std::optional<std::uint64_t> last_frame;
  std::set<std::filesystem::path> visited_directories;
  for (const std::filesystem::path& path : list_recordings(recordings_directory) | std::views::reverse) {
    if (visited_directories.contains(path.parent_path())) continue;
    try {
      RecordingFile file(path);
      const std::size_t frame_count = file.counts().frames;
      if (frame_count == 0) continue;
      last_frame = std::max(last_frame.value_or(0), file.moment(RecordingFile::Rows::kFrames, frame_count - 1).frame);
      visited_directories.insert(path.parent_path());
    } catch (const InputError&) {
      continue;
    }
  }
  return last_frame;
}

}  // namespace eit
