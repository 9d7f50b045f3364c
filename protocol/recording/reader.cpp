#include "protocol/recording/reader.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <limits>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "protocol/recording/journaled_file.h"
#include "protocol/recording/marks.h"
#include "protocol/recording/plate_directory.h"
#include "protocol/recording/recording_file.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
using Rows = RecordingFile::Rows;

/// A well's directory, its plate's, STATE_DIR/recordings or STATE_DIR itself.
constexpr int kDeepest = 3;

constexpr std::size_t kMaxRowsPerRead = 8192;

constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

std::string start_of(const fs::path& file) {
  std::string start(8192, 0);
  if (std::error_code ignored; fs::is_regular_file(file, ignored)) {
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  }
  return start;
}

/// A part, with its place in time.
struct Found {
  RecordingReader::Part part;
  double start_s = std::numeric_limits<double>::infinity();
};

Found examine(const fs::path& path, RecordingReader::Access access) {
  try {
    if (access == RecordingReader::Access::kRepair) repair_file(path);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a read-only file is read through its journal.
  }
  RecordingFile file(path);
  Found found{{path, file.description()}};
  const RecordingFile::Counts counts = file.counts();
  found.part.software = file.software();
  found.part.frames = counts.frames;
  found.part.trends = counts.trends;
  found.part.images = counts.images;
  found.part.spheroid_fits = counts.spheroid_fits;
  if (found.part.frames > 0) {
    found.start_s = file.moment(Rows::kFrames, 0).elapsed_s;
  } else if (found.part.trends > 0) {
    found.start_s = file.moment(Rows::kTrends, 0).elapsed_s;
  }
  return found;
}

void require_one_experiment(const fs::path& folder, const std::vector<Found>& found) {
  std::map<std::pair<std::int64_t, std::string>, fs::path> experiments;
  for (const auto& [part, start_s] : found) {
    const wire::Experiment& experiment = part.description.experiment;
    experiments.try_emplace({experiment.started_ns, experiment.name}, part.file);
  }
  if (experiments.size() == 1) return;
  throw InputError(std::format("{} holds {} experiments: {} is of one, and {} of another. Give the folder of one.",
                               folder.string(), experiments.size(), experiments.begin()->second.string(),
                               experiments.rbegin()->second.string()));
}

void require_one_well(const fs::path& directory, const std::vector<Found>& found) {
  std::set<std::string> wells;
  for (const auto& [part, start_s] : found) wells.insert(part.description.well);
  if (wells.size() == 1 && !read_plate(directory)) return;
  throw InputError(std::format("{} is a plate, with recordings of the wells {}. Give the directory of one well.",
                               directory.string(), comma_list(wells)));
}

}  // namespace

bool looks_like_recording(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return !list_h5_files(path).empty();
  return start_of(path).starts_with(kHdf5Signature);
}

bool is_recording(const fs::path& file) {
  // The attribute `format` is the first thing written.
  const std::string start = start_of(file);
  return start.starts_with(kHdf5Signature) && start.contains(kRecordingFormat);
}

std::vector<fs::path> list_h5_files(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    const bool hidden = entry->path().filename().string().starts_with('.');
    if (hidden || entry.depth() >= kDeepest) entry.disable_recursion_pending();
    const fs::path extension = entry->path().extension();
    if (!hidden && (extension == ".h5" || extension == ".H5")) files.push_back(entry->path());
  }
  if (error) throw InputError(std::format("cannot list {}: {}.", path.string(), error.message()));
  std::ranges::sort(files);
  return files;
}

RecordingReader::RecordingReader(const fs::path& path, Access access) {
  std::vector<Found> found;
  for (const fs::path& file : list_h5_files(path)) {
    try {
      found.push_back(examine(file, access));
    } catch (const NotARecording&) {
      if (file == path) throw;
    }
  }
  if (found.empty()) {
    throw InputError(
        std::format("{} holds no recording. Give an experiment's folder from STATE_DIR/recordings.", path.string()));
  }
  require_one_experiment(path, found);
  require_one_well(path, found);
  // A file that holds only events stays after the one whose name comes before its own.
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (!std::isfinite(found[k].start_s)) found[k].start_s = k == 0 ? -1 : found[k - 1].start_s;
  }
  std::ranges::stable_sort(found, {}, &Found::start_s);

  const Found* last = nullptr;
  for (const Found& next : found) {
    if (next.part.frames > 0) {
      if (last != nullptr && last->start_s == next.start_s) {
        throw InputError(std::format("{} and {} hold the same frame sets. Move the copy out of the folder.",
                                     last->part.file.string(), next.part.file.string()));
      }
      last = &next;
    }
    frame_rows_.append({parts_.size(), 0, next.part.frames});
    trend_rows_.append({parts_.size(), 0, next.part.trends});
    image_rows_.append({parts_.size(), 0, next.part.images});
    spheroid_fit_rows_.append({parts_.size(), 0, next.part.spheroid_fits});
    parts_.push_back(next.part);
  }
  for (const fs::path& file : list_reimaged_files(path)) apply_reimaged_span(read_reimaged_span(file));
}

RecordingReader::~RecordingReader() = default;

void RecordingReader::apply_reimaged_span(ReimagedSpan span) {
  const double from_s = span.from_s(), to_s = span.to_s();
  const std::size_t file_index = parts_.size() + reimaged_spans_.size();
  reimaged_spans_.push_back(std::move(span));
  const RecordingFile::Counts counts = open(file_index).counts();
  const auto replace_rows = [&](RowMap& rows, std::size_t Part::* part_count, std::size_t row_count,
                                const auto& read_elapsed_s) {
    const auto indices = std::views::iota(std::size_t{0}, rows.size());
    const std::size_t begin = std::ranges::lower_bound(indices, from_s, {}, read_elapsed_s) - indices.begin();
    const std::size_t end = std::ranges::upper_bound(indices, to_s, {}, read_elapsed_s) - indices.begin();
    rows.replace(begin, end, {file_index, 0, row_count});
    std::size_t part_end = 0;
    for (Part& part : parts_) {
      const std::size_t part_begin = std::exchange(part_end, part_end + part.*part_count);
      part.*part_count -= std::clamp(end, part_begin, part_end) - std::clamp(begin, part_begin, part_end);
      if (begin < part_end || &part == &parts_.back()) part.*part_count += std::exchange(row_count, 0);
    }
  };
  replace_rows(trend_rows_, &Part::trends, counts.trends,
               [&](std::size_t index) { return trends(index, 1).front().elapsed_s; });
  replace_rows(image_rows_, &Part::images, counts.images,
               [&](std::size_t index) { return image_moment(index).elapsed_s; });
  replace_rows(spheroid_fit_rows_, &Part::spheroid_fits, counts.spheroid_fits,
               [&](std::size_t index) { return read_spheroid_fits(index, 1).front().elapsed_s; });
}

const fs::path& RecordingReader::get_file(std::size_t file_index) const {
  return file_index < parts_.size() ? parts_[file_index].file : reimaged_spans_.at(file_index - parts_.size()).file;
}

RecordingFile& RecordingReader::open(std::size_t file_index) {
  if (!file_ || file_index != open_file_index_) file_ = std::make_unique<RecordingFile>(get_file(file_index));
  open_file_index_ = file_index;
  return *file_;
}

std::vector<RecordingReader::FileRows> RecordingReader::locate_images(std::size_t part) const {
  std::size_t index = 0;
  for (const Part& earlier : parts_ | std::views::take(part)) index += earlier.images;
  std::vector<FileRows> runs;
  for (const std::size_t end = index + parts_.at(part).images; index < end; index += runs.back().row_count) {
    const auto [file_index, first_row, row_count] = image_rows_.locate(index);
    runs.emplace_back(get_file(file_index), first_row, std::min(row_count, end - index));
  }
  return runs;
}

RecordingFile& RecordingReader::seek(const RowMap& rows, std::size_t& index) {
  const RowMap::Segment segment = rows.locate(index);
  index = segment.first_row;
  return open(segment.file_index);
}

std::vector<std::complex<float>> RecordingReader::volts(std::size_t index) {
  RecordingFile& file = seek(frame_rows_, index);
  return file.volts(index);
}

Moment RecordingReader::frame_moment(std::size_t index) {
  RecordingFile& file = seek(frame_rows_, index);
  return file.moment(Rows::kFrames, index);
}

std::vector<wire::Trend> RecordingReader::trends(std::size_t first, std::size_t most) {
  if (first >= trend_count()) return {};
  const auto [file_index, first_row, row_count] = trend_rows_.locate(first);
  return open(file_index).trends(first_row, std::min({most, kMaxRowsPerRead, row_count}));
}

std::vector<wire::Spheroids> RecordingReader::read_spheroid_fits(std::size_t first, std::size_t max_count) {
  if (first >= spheroid_fit_count()) return {};
  const auto [file_index, first_row, row_count] = spheroid_fit_rows_.locate(first);
  return open(file_index).read_spheroid_fits(first_row, std::min({max_count, kMaxRowsPerRead, row_count}));
}

StoredImage RecordingReader::image(std::size_t index) {
  RecordingFile& file = seek(image_rows_, index);
  return file.image(index);
}

Moment RecordingReader::image_moment(std::size_t index) {
  RecordingFile& file = seek(image_rows_, index);
  return file.moment(Rows::kImages, index);
}

std::vector<wire::Event> RecordingReader::events() {
  std::vector<wire::Event> events;
  for (std::size_t part = 0; part < parts_.size(); ++part)
    std::ranges::move(open(part).events(), back_inserter(events));
  for (const ReimagedSpan& span : reimaged_spans_) events.push_back(span.event);
  remove_withdrawn_marks(events);
  std::ranges::stable_sort(events, {}, &wire::Event::elapsed_s);
  return events;
}

std::vector<StoredBaseline> RecordingReader::baselines() {
  // Each file repeats the baseline that was in force when it began.
  std::vector<StoredBaseline> baselines;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    for (StoredBaseline& next : open(part).baselines()) {
      next.current_a = parts_[part].description.current_a;
      if (baselines.empty() || baselines.back().id != next.id) baselines.push_back(std::move(next));
    }
  }
  for (std::size_t index = 0; index < reimaged_spans_.size(); ++index) {
    RecordingFile& file = open(parts_.size() + index);
    StoredBaseline restored = file.baselines().front();
    restored.current_a = file.description().current_a;
    const std::uint64_t last_frame = file.moment(Rows::kTrends, file.counts().trends - 1).frame;
    std::erase_if(baselines, [&](const StoredBaseline& stored) {
      return stored.first_frame >= restored.first_frame && stored.first_frame <= last_frame;
    });
    baselines.push_back(std::move(restored));
  }
  std::ranges::stable_sort(baselines, {}, &StoredBaseline::first_frame);
  const auto repeats = std::ranges::unique(baselines, {}, &StoredBaseline::id);
  baselines.erase(repeats.begin(), repeats.end());
  return baselines;
}

BurstsByFrame RecordingReader::read_bursts(std::size_t part) { return open(part).read_bursts(); }

std::vector<StoredRegions> RecordingReader::regions() {
  std::vector<StoredRegions> changes;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    for (StoredRegions& next : open(part).regions()) {
      if (changes.empty() || changes.back().regions != next.regions) changes.push_back(std::move(next));
    }
  }
  return changes;
}

}  // namespace eit
