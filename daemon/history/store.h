#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/history/drawn_regions.h"
#include "daemon/history/series.h"
#include "protocol/recording/reimaged.h"
#include "protocol/types/quantity.h"
#include "protocol/wire/wire.h"

namespace eit::history {

/// The history of one thing at one set of frequencies.
struct Track {
  std::string name;
  std::vector<double> frequencies_hz;
  Series series;
  std::uint64_t next_trend = 0;  ///< The number of the trend that would follow its last point without a gap.
  int region_id = 0;             ///< Of a drawn region; 0 for all else.
  bool is_superseded = false;    ///< It is never read: its region has moved, or all its points were erased.
};

struct TrackFamily;

struct Tracks {
  /// The first is the medium's, with one column and neither a name nor frequencies. Each other is a region's; its
  /// columns are [quantity, frequency], in the order of kQuantities.
  std::vector<Track> trends;
  /// Unnamed, with a column for each frequency.
  std::vector<Track> uniform_levels;
  /// Named by id, without frequencies. The columns are kSpheroidQuantities, and then the ObjectKind.
  std::vector<Track> spheroids;
  /// The present ones.
  std::vector<DrawnRegion> drawn_regions;

  /// The regions' tracks to show, in their stored order. Of those that share a name, only one region's are listed: a
  /// present drawn one, or else the well or a found object, or else the drawn one that was added last.
  [[nodiscard]] std::vector<const Track*> list_visible_regions() const;

  /// The objects of the frame set at exactly this time, without their moments.
  [[nodiscard]] std::vector<Spheroid> read_spheroids(double elapsed_s) const;
};

/// The extent of a re-imaged span that has been applied.
struct AppliedSpan {
  std::string file_name;
  double from_s = 0;
  double to_s = 0;
};

/// A history folder: index.json, which has the format version and lists the tracks, the series of each track in six
/// files, and events.jsonl. One thread at a time may call.
class Store {
 public:
  /// Only reads. Throws std::system_error, also for a format that this release does not know.
  explicit Store(std::filesystem::path folder);

  /// While too much waits to be written, these drop what they are given.
  void add(const wire::Trend& trend);
  /// After the trend of the same frame set. `after_gap` is given in a re-imaged span.
  void add(const wire::Spheroids& message, std::optional<bool> after_gap = {});
  void add(const wire::Event& event);

  /// A renamed region keeps its tracks. A new or moved one gets new tracks, which begin at the change.
  void set_regions(const StoredRegions& change);

  /// Adds a point from before the region was drawn, unless it has been moved or removed since.
  void add_earlier_point(const DrawnRegion& region, const wire::Image& image, bool after_gap, const RegionTrend& trend);

  /// Erases the span's points. Drawn regions that it does not measure begin again, as if they had been moved.
  void begin_reimaged_span(const ReimagedSpan& span);
  void add_reimaged(const ReimagedSpan& span, const wire::Trend& trend, bool after_gap);
  void end_reimaged_span(const ReimagedSpan& span);
  [[nodiscard]] const std::vector<AppliedSpan>& get_reimaged_spans() const { return reimaged_spans_; }
  [[nodiscard]] bool is_reimaged(double elapsed_s) const;

  /// The marks that are not withdrawn, and the events that say which points compare, by time.
  [[nodiscard]] const std::vector<wire::Event>& get_annotations();

  /// The next trend comes after a gap.
  void interrupt() { ++trends_; }

  /// Adds to `unsynced` what it wrote and has not synced. Throws std::system_error, and can then be called again.
  void write(std::set<std::filesystem::path>& unsynced);

  [[nodiscard]] const Tracks& tracks() const { return tracks_; }

  /// True if another program has deleted or truncated a file since this was made.
  [[nodiscard]] bool has_lost_files() const;
  /// True if every track has points, and each passes its checksum. Reads them all.
  [[nodiscard]] bool is_intact() const;
  /// True if the medium, and as many regions as `trend` has, have a point at its time; or if that was re-imaged.
  [[nodiscard]] bool contains(const wire::Trend& trend) const;
  /// Of the lines that can be parsed.
  [[nodiscard]] std::size_t count_events() const;

  /// The reply to `events`.
  [[nodiscard]] std::string events(std::size_t after) const;

 private:
  Track& find_or_add_track(const TrackFamily& family, const std::string& name,
                           const std::vector<double>& frequencies_hz, int region_id = 0);
  Track& add_track(const TrackFamily& family, const std::string& name, const std::vector<double>& frequencies_hz);
  void read_index(const std::filesystem::path& file);
  void write_index();
  void supersede_tracks(int region_id);
  /// Without `after_gap`, there is one if the track had no point in the previous trend.
  void add_point(Track& track, double elapsed_s, std::span<const float> values, std::optional<bool> after_gap = {});
  void add_region_point(const std::string& name, int region_id, const wire::Trend& header, const RegionTrend& trend,
                        std::optional<bool> after_gap);
  void add_well_points(const wire::Trend& trend, std::optional<bool> after_gap);
  [[nodiscard]] std::vector<wire::Event> read_events() const;

  std::filesystem::path folder_;
  Tracks tracks_;
  bool index_outdated_ = true;
  bool has_regions_by_name_ = false;  ///< The index is from a release that gave regions no ids.
  int last_region_id_ = 0;
  std::uint64_t revision_ = 0;  ///< Counts the points that were added out of order.
  double regions_changed_s_ = -kForever;
  std::vector<AppliedSpan> reimaged_spans_;
  std::optional<std::vector<wire::Event>> annotations_;  ///< Read when they are needed.
  AppendFile events_;
  std::size_t unwritten_bytes_ = 0;
  std::uint64_t trends_ = 1;
  double last_s_ = -kForever;
  double usual_interval_s_ = kForever;
};

/// A text as a JSON string.
std::string json_string(const std::string& text);

}  // namespace eit::history
