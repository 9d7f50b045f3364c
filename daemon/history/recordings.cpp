#include "daemon/history/recordings.h"

#include <algorithm>
#include <deque>

#include "protocol/recording/reader.h"
#include "protocol/recording/recording_file.h"

namespace eit::history {
namespace {

constexpr std::size_t kRowsPerRead = 2048;

/// A history may lack the last of this many trends of a file.
constexpr std::size_t kTrendsPerToleratedLoss = 1000;

void visit_recordings(const std::filesystem::path& directory, const std::function<void(RecordingFile&)>& visit) {
  std::vector<std::filesystem::path> paths;
  try {
    paths = list_h5_files(directory);
  } catch (const InputError&) {
    return;
  }
  // By the time in the name: the count before it starts again if the directory is recreated.
  std::ranges::stable_sort(paths, {}, [](const std::filesystem::path& path) {
    const std::string name = path.filename();
    return name.substr(name.find('-') + 1);
  });
  for (const std::filesystem::path& path : paths) {
    try {
      RecordingFile file(path);
      visit(file);
    } catch (const InputError&) {
      continue;
    }
  }
}

void replay_file(RecordingFile& file, const std::function<void(std::span<const Message>)>& consume,
                 const std::stop_token& stop) {
  const RecordingFile::Counts counts = file.counts();
  std::deque<wire::Event> events(std::from_range, file.events());
  std::ranges::stable_sort(events, {}, &wire::Event::elapsed_s);
  std::deque<StoredRegions> region_changes(std::from_range, file.regions());
  std::deque<wire::Spheroids> fits;
  std::size_t next_fit_index = 0;
  for (std::size_t first = 0; first < counts.trends && !stop.stop_requested(); first += kRowsPerRead) {
    std::vector<Message> messages;
    for (wire::Trend& trend : file.trends(first, std::min(kRowsPerRead, counts.trends - first))) {
      for (; !events.empty() && events.front().elapsed_s <= trend.elapsed_s; events.pop_front()) {
        messages.emplace_back(std::move(events.front()));
      }
      for (; !region_changes.empty() && region_changes.front().elapsed_s < trend.elapsed_s;
           region_changes.pop_front()) {
        messages.emplace_back(std::move(region_changes.front()));
      }
      const std::uint64_t frame = trend.frame;
      messages.emplace_back(std::move(trend));
      if (fits.empty() && next_fit_index < counts.spheroid_fits) {
        fits.assign_range(
            file.read_spheroid_fits(next_fit_index, std::min(kRowsPerRead, counts.spheroid_fits - next_fit_index)));
        next_fit_index += fits.size();
      }
      for (; !fits.empty() && fits.front().frame <= frame; fits.pop_front()) {
        messages.emplace_back(std::move(fits.front()));
      }
    }
    consume(messages);
  }
  consume(std::vector<Message>(events.begin(), events.end()));
  consume(std::vector<Message>(region_changes.begin(), region_changes.end()));
}

}  // namespace

RecordingSample sample_recordings(const std::filesystem::path& experiment_directory) {
  RecordingSample sample;
  visit_recordings(experiment_directory, [&](RecordingFile& file) {
    sample.event_count += file.events().size();
    const std::size_t trend_count = file.counts().trends;
    if (trend_count == 0) return;
    sample.trend_count += trend_count;
    sample.trends.append_range(file.trends(0, 1));
    sample.trends.append_range(file.trends(trend_count - 1 - trend_count / kTrendsPerToleratedLoss, 1));
  });
  return sample;
}

void replay_recordings(const std::filesystem::path& experiment_directory,
                       const std::function<void(std::span<const Message>)>& consume, const std::stop_token& stop) {
  visit_recordings(experiment_directory, [&](RecordingFile& file) {
    if (!stop.stop_requested()) replay_file(file, consume, stop);
  });
}

void replay_recording(const std::filesystem::path& file, const std::function<void(std::span<const Message>)>& consume,
                      const std::stop_token& stop) {
  RecordingFile recording(file);
  replay_file(recording, consume, stop);
}

}  // namespace eit::history
