#include "daemon/reimaging/reimager.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <ranges>

#include "daemon/recorder/image_interval.h"
#include "daemon/reimaging/request.h"
#include "protocol/recording/batch_results.h"
#include "protocol/recording/reader.h"
#include "protocol/recording/writer.h"
#include "protocol/util/directory_cache.h"
#include "protocol/util/durable.h"
#include "protocol/util/duration_text.h"
#include "recon/analysis/tracker.h"
#include "recon/pipeline.h"

namespace eit {
namespace {

/// A longer span of continuous measuring is thinned to about this many frame sets, but not below one per stored image.
constexpr double kTargetFrameCount = 1000;
constexpr std::size_t kTrendsPerBatch = 64;

/// The restored baseline, with the first frame that went into the undone one. Nothing if no frame set is affected.
std::optional<StoredBaseline> find_restored_baseline(RecordingReader& reader, const ReimagingRequest& request) {
  const std::vector<StoredBaseline> baselines = reader.baselines();
  const auto restored = std::ranges::find_if(baselines, [&](const StoredBaseline& stored) {
    return stored.id == request.baseline && stored.first_frame == request.first_frame;
  });
  if (restored == baselines.end() || restored == baselines.begin()) return std::nullopt;
  StoredBaseline result = *restored;
  const auto original = std::ranges::find_last(baselines.begin(), restored, restored->id, &StoredBaseline::id).begin();
  // Without an original, it is the previous experiment's baseline.
  result.first_frame = 0;
  if (original != restored) {
    const StoredBaseline& undone = *std::next(original);
    result.first_frame = undone.first_frame -
                         std::min<std::uint64_t>(undone.baseline.frames, undone.first_frame - original->first_frame);
  }
  return result;
}

/// The frame sets of the span that were measured as the latest were, thinned to `max_interval_s` at most.
std::vector<std::size_t> select_frame_indices(RecordingReader& reader, std::uint64_t first_frame, double to_s,
                                              double max_interval_s) {
  const auto indices = std::views::iota(std::size_t{0}, reader.frame_count());
  const auto read_frame = [&](std::size_t index) { return reader.frame_moment(index).frame; };
  const auto read_elapsed_s = [&](std::size_t index) { return reader.frame_moment(index).elapsed_s; };
  const std::size_t begin = std::ranges::lower_bound(indices, first_frame, {}, read_frame) - indices.begin();
  const std::size_t end = std::ranges::upper_bound(indices, to_s, {}, read_elapsed_s) - indices.begin();
  if (begin >= end) return {};
  const double interval_s =
      std::min((read_elapsed_s(end - 1) - read_elapsed_s(begin)) / kTargetFrameCount, max_interval_s);
  std::vector<std::size_t> selected;
  double due_s = std::numeric_limits<double>::lowest();
  std::size_t part_end = 0;
  for (const RecordingReader::Part& part : reader.parts()) {
    const std::size_t part_begin = std::exchange(part_end, part_end + part.frames);
    const Description& latest = reader.description();
    if (part.description.layout != latest.layout || part.description.current_a != latest.current_a) continue;
    for (std::size_t index = std::max(begin, part_begin); index < std::min(end, part_end); ++index) {
      const double elapsed_s = read_elapsed_s(index);
      if (elapsed_s < due_s && index + 1 != end) continue;
      selected.push_back(index);
      due_s = elapsed_s + interval_s;
    }
  }
  return selected;
}

/// False if no frame set could be imaged, or `stop` was requested.
bool write_span(const Settings& settings, RecordingReader& reader, const ReimagingRequest& request,
                const StoredBaseline& baseline, const std::vector<Region>& regions, const std::vector<Region>& objects,
                const std::filesystem::path& file, const std::stop_token& stop) {
  const double image_interval_s = get_image_interval_s(settings);
  const std::vector<std::size_t> indices =
      select_frame_indices(reader, baseline.first_frame, request.elapsed_s, image_interval_s);
  if (indices.empty()) return false;
  Pipeline pipeline(settings.sensor, reader.description().layout, settings.imaging, open_user_cache());
  pipeline.enable_device_failover();
  if (!pipeline.build_model([](double) {}, stop)) return false;
  pipeline.set_baseline(baseline.baseline);
  TrendTracker tracker(settings.sensor.diameter_mm, Grid{settings.imaging.grid}, regions, objects);
  wire::Image header =
      wire::make_image_header(pipeline.frequencies_hz(), settings.imaging, settings.sensor.diameter_mm);
  header.baseline = baseline.id;

  const Moment first = reader.frame_moment(indices.front()), last = reader.frame_moment(indices.back());
  const wire::Event event{"reimaged",
                          std::format("Imaged again from {} to {} into the experiment, against the restored baseline.",
                                      duration_text(first.elapsed_s), duration_text(last.elapsed_s)),
                          last.time_ns + std::llround(1e9 * (request.elapsed_s - last.elapsed_s)), request.elapsed_s};
  Batch batch{.baselines = {baseline}, .regions = {{first.elapsed_s, regions}}, .events = {event}};
  RecordingWriter writer(file, reader.description());
  double image_due_s = first.elapsed_s;
  bool has_results = false;
  for (const std::size_t index : indices) {
    const Moment moment = reader.frame_moment(index);
    std::optional<ImageSet> images =
        pipeline.image({.frame = moment.frame, .acquired_ns = moment.time_ns, .volts = reader.volts(index)}, {}, stop);
    if (stop.stop_requested()) return false;
    if (!images) continue;
    has_results = true;
    const auto spheroids = images->spheroids ? *images->spheroids : std::span<const Spheroid>();
    add_results(batch, header, moment, *images, tracker.measure(images->pixels, spheroids));
    if (settings.recording.images && moment.elapsed_s >= image_due_s) {
      image_due_s = moment.elapsed_s + image_interval_s;
      batch.images.emplace_back(header, std::move(images->pixels));
    }
    if (batch.trends.size() == kTrendsPerBatch) writer.write(std::exchange(batch, {}));
  }
  if (!batch.trends.empty()) writer.write(batch);
  if (has_results) spdlog::info(event.text);
  return has_results;
}

}  // namespace

void serve_reimaging_request(const Settings& settings, const std::filesystem::path& experiment_directory,
                             const std::vector<Region>& regions, const std::vector<Region>& objects,
                             const std::stop_token& stop) {
  const std::optional<ReimagingRequest> request = find_reimaging_request(experiment_directory);
  if (!request) return;
  const auto partial_file = std::filesystem::path(request->file).replace_extension(".partial");
  std::filesystem::remove(partial_file);
  RecordingReader reader(experiment_directory, RecordingReader::Access::kReadOnly);
  const std::optional<StoredBaseline> baseline = find_restored_baseline(reader, *request);
  if (baseline && write_span(settings, reader, *request, *baseline, regions, objects, partial_file, stop)) {
    std::filesystem::rename(partial_file, std::filesystem::path(request->file).replace_extension(kReimagedExtension));
    sync_path(partial_file.parent_path());
  } else if (stop.stop_requested()) {
    return;
  }
  std::filesystem::remove(request->file);
}

}  // namespace eit
