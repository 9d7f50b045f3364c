#include "daemon/history/store.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <fstream>
#include <functional>
#include <map>
#include <ranges>

#include "protocol/recording/marks.h"
#include "protocol/util/durable.h"
#include "protocol/util/text.h"
#include "protocol/wire/wire_json.h"

namespace eit::history {

/// How one list of Tracks is stored.
struct TrackFamily {
  const char* index_key;
  std::string_view file_prefix;
  std::vector<Track> Tracks::* tracks;
  std::size_t columns_per_frequency;
  std::size_t columns_without_frequencies;
};

namespace {

using nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr std::size_t kMaxUnwrittenBytes = 16 << 20;
constexpr std::size_t kEventBytesPerReply = 1 << 20;

/// A wait that no event explains is a gap too, if it is this many times the usual wait, and this long.
constexpr double kGapFactor = 5;
constexpr double kShortestGapS = 2;

/// The usual wait shortens only slowly, so that an extra sample in a time-lapse does not make a gap of the next wait.
constexpr double kFading = 0.9;

/// A time-lapse begins with bursts that follow each other at once.
constexpr std::uint64_t kTrendsToLearn = 8;

constexpr std::array<std::string_view, 5> kInterruptions{"disconnected", "finished", "outage", "paused", "stopped"};

constexpr std::array<std::string_view, 6> kAnnotationKinds{kMarkKind,  kMarkWithdrawnKind, "baseline",
                                                           "reliable", "unreliable",       "stopped"};

constexpr TrackFamily kTrendFamily{"tracks", "", &Tracks::trends, kQuantities.size(), 1};
constexpr TrackFamily kUniformLevelFamily{"uniform_levels", "uniform-level-", &Tracks::uniform_levels, 1, 0};
constexpr TrackFamily kSpheroidFamily{"spheroids", "spheroid-", &Tracks::spheroids, 0, kSpheroidQuantities.size() + 1};
constexpr std::array kFamilies{kTrendFamily, kUniformLevelFamily, kSpheroidFamily};

}  // namespace

std::string json_string(const std::string& text) { return dump(text); }

std::vector<const Track*> Tracks::list_visible_regions() const {
  std::map<std::string_view, std::pair<int, int>> best_ranks;
  const auto compute_rank = [&](const Track& track) {
    const bool is_present = std::ranges::contains(drawn_regions, track.region_id, &DrawnRegion::id);
    return std::pair(is_present ? 2 : static_cast<int>(track.region_id == 0), track.region_id);
  };
  // A region that has no track yet hides its namesakes too.
  for (const DrawnRegion& drawn : drawn_regions) best_ranks[drawn.region.name] = {2, drawn.id};
  std::vector<const Track*> visible;
  for (const Track& track : trends | std::views::drop(1)) {
    if (track.is_superseded) continue;
    visible.push_back(&track);
    best_ranks[track.name] = std::max(best_ranks[track.name], compute_rank(track));
  }
  std::erase_if(visible, [&](const Track* track) { return compute_rank(*track) != best_ranks[track->name]; });
  return visible;
}

std::vector<Spheroid> Tracks::read_spheroids(double elapsed_s) const {
  std::vector<Spheroid> found;
  for (const Track& track : spheroids) {
    if (elapsed_s < track.series.first_s() || elapsed_s > track.series.last_s()) continue;
    for (const Summary& point : track.series.read(elapsed_s, elapsed_s, 1)) {
      Spheroid& spheroid = found.emplace_back();
      parse_number(track.name, spheroid.id);
      spheroid.kind = static_cast<ObjectKind>(static_cast<int>(point.mean.back()));
      for (std::size_t column = 0; column < kSpheroidQuantities.size(); ++column) {
        spheroid.*kSpheroidQuantities[column].value = point.mean[column];
      }
    }
  }
  return found;
}

Store::Store(std::filesystem::path folder) : folder_(std::move(folder)), events_(folder_ / "events.jsonl") {
  const std::filesystem::path file = folder_ / "index.json";
  if (std::filesystem::exists(file)) read_index(file);
  if (tracks_.trends.empty()) add_track(kTrendFamily, "", {});
  const std::size_t size = events_.size();
  if (size > 0 && AppendFile::Reader(events_).read(size - 1, 1) != "\n") events_.append("\n");
}

void Store::read_index(const std::filesystem::path& file) try {
  const json index = json::parse(std::ifstream(file));
  if (index.at("version") != kFormatVersion) {
    throw std::system_error(std::make_error_code(std::errc::not_supported),
                            std::format("{} is from a later release. Upgrade eitd", file.string()));
  }
  for (const TrackFamily& family : kFamilies) {
    // The first release wrote only `tracks`.
    if (family.tracks != &Tracks::trends && !index.contains(family.index_key)) continue;
    for (const json& entry : index.at(family.index_key)) {
      Track& track = add_track(family, entry.at("name"), entry.at("frequencies_hz"));
      track.region_id = entry.value("region_id", 0);
      track.is_superseded = entry.value("superseded", false);
    }
  }
  has_regions_by_name_ = !index.contains("regions");
  last_region_id_ = index.value("last_region_id", 0);
  for (const json& entry : index.value("regions", json::array())) {
    tracks_.drawn_regions.emplace_back(entry.at("id"), entry.get<Region>(), entry.at("since_s"));
  }
  for (const json& entry : index.value("reimaged", json::array())) {
    reimaged_spans_.emplace_back(entry.at("file"), entry.at("from_s"), entry.at("to_s"));
  }
  index_outdated_ = false;
} catch (const json::exception&) {
  throw std::system_error(std::make_error_code(std::errc::bad_message),
                          std::format("{} is damaged, and will be rebuilt from the recordings", file.string()));
}

void Store::write_index() {
  json index{{"version", kFormatVersion}, {"last_region_id", last_region_id_}};
  for (const TrackFamily& family : kFamilies) {
    json& list = index[family.index_key] = json::array();
    for (const Track& track : tracks_.*family.tracks) {
      list.push_back({{"name", track.name},
                      {"frequencies_hz", track.frequencies_hz},
                      {"region_id", track.region_id},
                      {"superseded", track.is_superseded}});
    }
  }
  if (!has_regions_by_name_) index["regions"] = json::array();
  for (const auto& [id, region, since_s] : tracks_.drawn_regions) {
    index["regions"].emplace_back(region).update({{"id", id}, {"since_s", since_s}});
  }
  for (const auto& [file_name, from_s, to_s] : reimaged_spans_) {
    index["reimaged"].push_back({{"file", file_name}, {"from_s", from_s}, {"to_s", to_s}});
  }
  create_folders_durably(folder_);
  write_durably(folder_ / "index.json", dump(index) + '\n');
  index_outdated_ = false;
}

Track& Store::find_or_add_track(const TrackFamily& family, const std::string& name,
                                const std::vector<double>& frequencies_hz, int region_id) {
  for (Track& known : tracks_.*family.tracks) {
    const bool is_same_subject = known.name == name && known.region_id == region_id && !known.is_superseded;
    if (is_same_subject && known.frequencies_hz == frequencies_hz) return known;
  }
  Track& track = add_track(family, name, frequencies_hz);
  track.region_id = region_id;
  return track;
}

Track& Store::add_track(const TrackFamily& family, const std::string& name, const std::vector<double>& frequencies_hz) {
  std::vector<Track>& tracks = tracks_.*family.tracks;
  const std::size_t column_count = frequencies_hz.empty() ? family.columns_without_frequencies
                                                          : family.columns_per_frequency * frequencies_hz.size();
  index_outdated_ = true;
  return tracks.emplace_back(name, frequencies_hz,
                             Series(folder_ / std::format("{}{}", family.file_prefix, tracks.size()), column_count));
}

void Store::add_point(Track& track, double elapsed_s, std::span<const float> values, std::optional<bool> after_gap) {
  if (std::ranges::any_of(values, [](float value) { return std::isinf(value); })) return;
  track.series.add(elapsed_s, after_gap.value_or(track.next_trend != trends_), values);
  if (!after_gap) track.next_trend = trends_ + 1;
  unwritten_bytes_ += 16 + values.size_bytes();
}

void Store::add_region_point(const std::string& name, int region_id, const wire::Trend& header,
                             const RegionTrend& trend, std::optional<bool> after_gap) {
  std::vector<float> values;
  for (const Quantity& quantity : kQuantities) {
    values.insert(values.end(), (trend.*quantity.values).begin(), (trend.*quantity.values).end());
  }
  if (values.empty() || values.size() != kQuantities.size() * header.frequencies_hz.size()) return;
  add_point(find_or_add_track(kTrendFamily, name, header.frequencies_hz, region_id), header.elapsed_s, values,
            after_gap);
}

void Store::add_well_points(const wire::Trend& trend, std::optional<bool> after_gap) {
  add_point(tracks_.trends.front(), trend.elapsed_s, std::array{static_cast<float>(trend.medium)}, after_gap);
  if (trend.uniform_level.empty() || trend.uniform_level.size() != trend.frequencies_hz.size()) return;
  const std::vector<float> values(trend.uniform_level.begin(), trend.uniform_level.end());
  add_point(find_or_add_track(kUniformLevelFamily, "", trend.frequencies_hz), trend.elapsed_s, values, after_gap);
}

void Store::add(const wire::Trend& trend) {
  if (unwritten_bytes_ > kMaxUnwrittenBytes || !std::isfinite(trend.elapsed_s)) return interrupt();
  const double interval_s = trend.elapsed_s - std::exchange(last_s_, trend.elapsed_s);
  if (trends_ > kTrendsToLearn && interval_s > std::max(kShortestGapS, kGapFactor * usual_interval_s_)) interrupt();
  usual_interval_s_ = std::isinf(usual_interval_s_) ? interval_s : std::max(interval_s, kFading * usual_interval_s_);

  // A drawn region is measured in every image set, also those before it was drawn, so it has the medium's gaps.
  const bool after_gap = tracks_.trends.front().next_trend != trends_;
  add_well_points(trend, std::nullopt);
  for (const RegionTrend& region : trend.regions) {
    // A frame set from before a change may have been measured in the earlier regions.
    const auto drawn = std::ranges::find(tracks_.drawn_regions, region.name, &DrawnRegion::get_name);
    if (drawn == tracks_.drawn_regions.end()) {
      if (trend.elapsed_s >= regions_changed_s_) add_region_point(region.name, 0, trend, region, std::nullopt);
    } else if (trend.elapsed_s >= drawn->since_s) {
      add_region_point(region.name, drawn->id, trend, region, after_gap);
    }
  }
  ++trends_;
}

void Store::supersede_tracks(int region_id) {
  for (Track& track : tracks_.trends) track.is_superseded |= track.region_id == region_id;
}

void Store::set_regions(const StoredRegions& change) {
  const bool is_upgrade = std::exchange(has_regions_by_name_, false);
  if (!is_upgrade && std::ranges::equal(tracks_.drawn_regions, change.regions, {}, &DrawnRegion::region)) return;
  regions_changed_s_ = is_upgrade ? 0 : std::max(change.elapsed_s, tracks_.trends.front().series.last_s());
  const std::vector<DrawnRegion> previous = std::exchange(
      tracks_.drawn_regions, match_regions(tracks_.drawn_regions, change.regions, regions_changed_s_, last_region_id_));
  for (const DrawnRegion& drawn : tracks_.drawn_regions) {
    const auto before = std::ranges::find(previous, drawn.id, &DrawnRegion::id);
    if (before != previous.end() && !has_same_circle(before->region, drawn.region)) supersede_tracks(drawn.id);
    for (Track& track : tracks_.trends) {
      if (is_upgrade && track.name == drawn.region.name) track.region_id = drawn.id;
      if (track.region_id == drawn.id) track.name = drawn.region.name;
    }
  }
  index_outdated_ = true;
}

void Store::add_earlier_point(const DrawnRegion& region, const wire::Image& image, bool after_gap,
                              const RegionTrend& trend) {
  const auto present = std::ranges::find(tracks_.drawn_regions, region.id, &DrawnRegion::id);
  if (present == tracks_.drawn_regions.end() || !has_same_circle(present->region, region.region) ||
      present->since_s != region.since_s) {
    return;
  }
  ++revision_;
  add_region_point(present->region.name, region.id,
                   {.elapsed_s = image.elapsed_s, .frequencies_hz = image.frequencies_hz}, trend, after_gap);
}

void Store::begin_reimaged_span(const ReimagedSpan& span) {
  const double last_s = tracks_.trends.front().series.last_s();
  for (DrawnRegion& drawn : tracks_.drawn_regions) {
    if (std::ranges::any_of(span.regions.regions, std::bind_front(has_same_circle, drawn.region))) continue;
    supersede_tracks(drawn.id);
    drawn.since_s = std::max(drawn.since_s, last_s);
  }
  for (const TrackFamily& family : kFamilies) {
    for (Track& track : tracks_.*family.tracks) track.series.erase(span.from_s(), span.to_s());
  }
  index_outdated_ = true;
}

void Store::add_reimaged(const ReimagedSpan& span, const wire::Trend& trend, bool after_gap) {
  ++revision_;
  add_well_points(trend, after_gap);
  const std::vector<Region>& circles = span.regions.regions;
  for (std::size_t index = 0; index < trend.regions.size(); ++index) {
    const RegionTrend& region = trend.regions[index];
    if (circles.empty()) add_region_point(region.name, 0, trend, region, after_gap);
    for (const DrawnRegion& drawn : tracks_.drawn_regions) {
      // Of two regions with one circle, each takes the first trend.
      const auto circle = std::ranges::find_if(circles, std::bind_front(has_same_circle, drawn.region));
      if (circle != circles.end() && circle->name == region.name) {
        add_region_point(drawn.region.name, drawn.id, trend, region, after_gap);
      }
    }
  }
}

void Store::end_reimaged_span(const ReimagedSpan& span) {
  for (const TrackFamily& family : kFamilies) {
    for (Track& track : tracks_.*family.tracks) track.is_superseded |= track.series.first_s() == kForever;
  }
  reimaged_spans_.emplace_back(span.file.filename(), span.from_s(), span.to_s());
  add(span.event);
  index_outdated_ = true;
}

bool Store::is_reimaged(double elapsed_s) const {
  return std::ranges::any_of(
      reimaged_spans_, [&](const AppliedSpan& span) { return elapsed_s >= span.from_s && elapsed_s <= span.to_s; });
}

void Store::add(const wire::Spheroids& message, std::optional<bool> after_gap) {
  if (unwritten_bytes_ > kMaxUnwrittenBytes || !std::isfinite(message.elapsed_s)) return;
  std::vector<float> values;
  for (const Spheroid& spheroid : message.spheroids) {
    values.clear();
    for (const SpheroidQuantity& quantity : kSpheroidQuantities)
      values.push_back(static_cast<float>(spheroid.*quantity.value));
    values.push_back(std::to_underlying(spheroid.kind));
    add_point(find_or_add_track(kSpheroidFamily, std::to_string(spheroid.id), {}), message.elapsed_s, values,
              after_gap);
  }
}

void Store::add(const wire::Event& event) {
  if (std::ranges::contains(kInterruptions, event.kind)) interrupt();
  if (std::ranges::contains(kAnnotationKinds, event.kind)) annotations_.reset();
  if (events_.unwritten() < kMaxUnwrittenBytes) events_.append(dump(event) + '\n');
}

void Store::write(std::set<std::filesystem::path>& unsynced) {
  // The index goes first, so that no file is ever taken for another track's.
  if (index_outdated_) write_index();
  if (events_.unwritten() > 0) {
    events_.write();
    sync_path(events_.path());
    sync_path(folder_);
  }
  for (const TrackFamily& family : kFamilies) {
    for (Track& each : tracks_.*family.tracks) {
      // The coarser levels need no sync, since the points make up for any loss in them.
      const AppendFile& points = each.series.files().front();
      const bool grown = points.unwritten() > 0;
      for (AppendFile& file : each.series.files()) file.write();
      if (grown) unsynced.insert({points.path(), folder_});
    }
  }
  unwritten_bytes_ = 0;
}

bool Store::has_lost_files() const {
  if (events_.has_lost_bytes() || (!index_outdated_ && !std::filesystem::exists(folder_ / "index.json"))) return true;
  return std::ranges::any_of(kFamilies, [&](const TrackFamily& family) {
    return std::ranges::any_of(tracks_.*family.tracks,
                               [](const Track& track) { return track.series.files().front().has_lost_bytes(); });
  });
}

bool Store::is_intact() const {
  return std::ranges::all_of(kFamilies, [&](const TrackFamily& family) {
    return std::ranges::all_of(tracks_.*family.tracks,
                               [](const Track& track) { return track.is_superseded || track.series.is_intact(); });
  });
}

bool Store::contains(const wire::Trend& trend) const {
  const auto has_point = [&](const Track& track) {
    return !track.series.read(trend.elapsed_s, trend.elapsed_s, 1).empty();
  };
  // Not by name, since a region may have been renamed.
  return is_reimaged(trend.elapsed_s) || (has_point(tracks_.trends.front()) &&
                                          std::ranges::count_if(tracks_.trends, has_point) > std::ssize(trend.regions));
}

std::vector<wire::Event> Store::read_events() const {
  std::vector<wire::Event> all;
  for (std::size_t offset = 0; offset < events_.size();) {
    const json reply = json::parse(events(offset));
    for (const json& event : reply.at("events")) {
      try {
        all.push_back(event.get<wire::Event>());
      } catch (const json::exception&) {
        continue;
      }
    }
    offset = reply.at("next");
  }
  return all;
}

std::size_t Store::count_events() const { return read_events().size(); }

const std::vector<wire::Event>& Store::get_annotations() {
  if (annotations_) return *annotations_;
  std::vector<wire::Event> all = read_events();
  remove_withdrawn_marks(all);
  std::erase_if(all, [](const wire::Event& event) { return !std::ranges::contains(kAnnotationKinds, event.kind); });
  std::ranges::stable_sort(all, {}, &wire::Event::elapsed_s);
  return annotations_.emplace(std::move(all));
}

std::string Store::events(std::size_t after) const {
  after = std::min(after, events_.size());
  const std::string bytes =
      AppendFile::Reader(events_).read(after, std::min(kEventBytesPerReply, events_.size() - after));
  json list = json::array();
  std::size_t at = 0;
  for (std::size_t end = 0; (end = bytes.find('\n', at)) != std::string::npos; at = end + 1) {
    // A crash can leave part of a line, and a power cut zeros before a whole one.
    const std::string_view line = std::string_view(bytes).substr(at, end - at);
    json event = json::parse(line.substr(line.rfind('\0') + 1), nullptr, /*allow_exceptions=*/false);
    if (event.is_object()) list.push_back(std::move(event));
  }
  const std::size_t next = after + (at > 0 ? at : bytes.size());
  return dump({{"events", std::move(list)}, {"next", next}, {"more", next < events_.size()}, {"revision", revision_}});
}

}  // namespace eit::history
