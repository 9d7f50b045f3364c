#include "daemon/history/backfill.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

#include "daemon/history/recordings.h"
#include "protocol/recording/reader.h"
#include "recon/analysis/tracker.h"

namespace eit::history {
namespace {

constexpr std::size_t kImagesPerBlock = 64;

/// Tells, for rising times, whether a gap has ended since the previous one.
class GapCursor {
 public:
  explicit GapCursor(std::vector<double> gap_ends_s) : gap_ends_s_(std::move(gap_ends_s)) {}

  bool advance_to(double elapsed_s) {
    const std::size_t passed_count = std::ranges::upper_bound(gap_ends_s_, elapsed_s) - gap_ends_s_.begin();
    return std::exchange(passed_count_, passed_count) != passed_count;
  }

 private:
  std::vector<double> gap_ends_s_;
  std::size_t passed_count_ = 0;
};

/// The time of the region's last point before its `since_s`.
double find_backfilled_s(const Tracks& tracks, const DrawnRegion& region) {
  double last_s = -kForever;
  for (const Track* track : tracks.list_visible_regions()) {
    if (track->region_id != region.id) continue;
    for (const Summary& all : track->series.read(-kForever, std::nextafter(region.since_s, -kForever), 1)) {
      last_s = std::max(last_s, all.last_s);
    }
  }
  return last_s;
}

}  // namespace

void backfill_regions(const std::filesystem::path& experiment_directory, const std::vector<DrawnRegion>& regions,
                      const AccessStore& access_store, const std::stop_token& stop) {
  std::vector<DrawnRegion> pending;
  std::vector<Region> circles;
  std::vector<double> backfilled_s;
  access_store([&](Store& store) {
    for (const DrawnRegion& region : regions) {
      if (region.since_s <= store.tracks().trends.front().series.first_s()) continue;
      pending.push_back(region);
      circles.push_back(region.region);
      backfilled_s.push_back(find_backfilled_s(store.tracks(), region));
    }
  });
  if (pending.empty() || !looks_like_recording(experiment_directory)) return;

  RecordingReader reader(experiment_directory, RecordingReader::Access::kReadOnly);
  const auto indices = std::views::iota(std::size_t{0}, reader.image_count());
  const auto read_elapsed_s = [&](std::size_t index) { return reader.image_moment(index).elapsed_s; };
  double previous_s = std::ranges::min(backfilled_s);
  const double end_s = std::ranges::max(pending, {}, &DrawnRegion::since_s).since_s;
  const std::ranges::subrange selected(std::ranges::upper_bound(indices, previous_s, {}, read_elapsed_s),
                                       std::ranges::lower_bound(indices, end_s, {}, read_elapsed_s));
  std::optional<TrendTracker> tracker;
  wire::Image tracked;
  for (const auto block : selected | std::views::chunk(kImagesPerBlock)) {
    std::vector<StoredImage> images;
    for (const std::size_t index : block) images.push_back(reader.image(index));
    const auto add_points = [&](Store& store) {
      const Series& medium = store.tracks().trends.front().series;
      GapCursor gaps(medium.find_gap_ends(std::nextafter(previous_s, kForever), images.back().header.elapsed_s));
      for (const auto& [header, pixels] : images) {
        if (header.shape != tracked.shape || header.diameter_mm != tracked.diameter_mm) {
          tracked = header;
          tracker.emplace(header.diameter_mm, Grid{static_cast<int>(header.shape.back())}, circles);
        }
        const auto trends = tracker->measure(pixels, store.tracks().read_spheroids(header.elapsed_s));
        const bool after_gap = gaps.advance_to(header.elapsed_s);
        for (std::size_t index = 0; index < pending.size(); ++index) {
          if (header.elapsed_s <= backfilled_s[index] || header.elapsed_s >= pending[index].since_s) continue;
          store.add_earlier_point(pending[index], header, after_gap, trends[index]);
        }
      }
    };
    if (stop.stop_requested() || !access_store(add_points)) return;
    previous_s = images.back().header.elapsed_s;
  }
}

void apply_reimaged_span(const ReimagedSpan& span, const AccessStore& access_store, const std::stop_token& stop) {
  GapCursor gaps({});
  const bool has_begun = access_store([&](Store& store) {
    gaps = GapCursor(store.tracks().trends.front().series.find_gap_ends(span.from_s(), span.to_s()));
    store.begin_reimaged_span(span);
  });
  if (!has_begun) return;
  bool after_gap = false;
  const auto add_messages = [&](std::span<const Message> messages) {
    access_store([&](Store& store) {
      for (const Message& message : messages) {
        if (const auto* trend = std::get_if<wire::Trend>(&message)) {
          after_gap = gaps.advance_to(trend->elapsed_s);
          store.add_reimaged(span, *trend, after_gap);
        } else if (const auto* fit = std::get_if<wire::Spheroids>(&message)) {
          store.add(*fit, after_gap);
        }
      }
    });
  };
  replay_recording(span.file, add_messages, stop);
  if (!stop.stop_requested()) access_store([&](Store& store) { store.end_reimaged_span(span); });
}

}  // namespace eit::history
