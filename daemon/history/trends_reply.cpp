#include "daemon/history/trends_reply.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <set>
#include <span>

namespace eit::history {
namespace {

constexpr Range kSeconds{-1e12, 1e12};
constexpr Range kPoints{1, 10000};
constexpr int kDefaultPoints = 1000;
constexpr std::size_t kMaxNumbers = 2'000'000;

/// Null stands for a gap.
using Rows = std::vector<const Summary*>;

template <class Number>
void put_number(std::string& json, Number number) {
  std::array<char, 32> text{};
  json.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr);
}

/// Begins a member or an element.
std::string& next(std::string& json) { return json.back() == '[' || json.back() == '{' ? json : json += ','; }

void open_list(std::string& json, std::string_view key) { next(json) += std::format("\"{}\":[", key); }

void put_curve(std::string& json, const Rows& rows, std::size_t column) {
  json += '{';
  for (const auto& [key, list] :
       {std::pair{"mean", &Summary::mean}, std::pair{"min", &Summary::min}, std::pair{"max", &Summary::max}}) {
    open_list(json, key);
    for (const Summary* row : rows) {
      if (row == nullptr || std::isnan((row->*list)[column])) {
        next(json) += "null";
      } else {
        put_number(next(json), (row->*list)[column]);
      }
    }
    json += ']';
  }
  json += '}';
}

Rows put_times(std::string& json, const std::vector<Summary>& groups) {
  Rows rows;
  open_list(json, "elapsed_s");
  for (const Summary& group : groups) {
    if (group.after_gap && !rows.empty()) {
      put_number(next(json), (rows.back()->middle_s() + group.middle_s()) / 2);
      rows.push_back(nullptr);
    }
    put_number(next(json), group.middle_s());
    rows.push_back(&group);
  }
  open_list(json += ']', "count");
  for (const Summary* row : rows) put_number(next(json), row == nullptr ? 0 : row->count);
  json += ']';
  return rows;
}

struct Query {
  double from_s;
  double to_s;
  std::size_t points;
  std::vector<std::size_t> quantities;
  std::optional<double> frequency_hz;

  explicit Query(const Section& request)
      : from_s(request.number("from_s", kSeconds, kSeconds.low)),
        to_s(request.number("to_s", {from_s, kSeconds.high}, kSeconds.high)),
        points(request.integer("points", kPoints, kDefaultPoints)) {
    if (request.has("frequency_hz")) frequency_hz = request.number("frequency_hz", {0, 1e12});
    for (const auto& name :
         request.has("quantities") ? request.texts("quantities") : std::vector<std::string>{"value"}) {
      const std::size_t index = std::ranges::find(kQuantities, name, &Quantity::name) - kQuantities.begin();
      if (index == kQuantities.size()) {
        request.fail("quantities", "may hold only value, area_mm2, x_mm, y_mm and sum_mm2.");
      }
      if (!std::ranges::contains(quantities, index)) quantities.push_back(index);
    }
  }

  /// The indices of those of a track's frequencies that are asked for.
  [[nodiscard]] std::vector<std::size_t> frequencies(const Track& track) const {
    std::vector<std::size_t> chosen;
    for (std::size_t i = 0; i < track.frequencies_hz.size(); ++i) {
      if (frequency_hz.value_or(track.frequencies_hz[i]) == track.frequencies_hz[i]) chosen.push_back(i);
    }
    return chosen;
  }

  [[nodiscard]] bool overlaps(const Track& track) const {
    return track.series.first_s() <= to_s && track.series.last_s() >= from_s;
  }
};

/// Of the tracks that have points in the span and satisfy `is_selected`, the latest kMaxRegions, in their stored order.
template <class Predicate>
std::vector<const Track*> select_tracks(std::vector<const Track*> selected, const Query& query, Predicate is_selected) {
  std::erase_if(selected, [&](const Track* track) { return !query.overlaps(*track) || !is_selected(*track); });
  if (selected.size() > kMaxRegions) {
    std::ranges::stable_sort(selected, std::greater(), [](const Track* track) { return track->series.last_s(); });
    selected.resize(kMaxRegions);
    std::ranges::sort(selected);
  }
  return selected;
}

struct Selection {
  std::vector<const Track*> regions;
  std::vector<const Track*> uniform_levels;
  std::vector<const Track*> spheroids;
};

std::vector<const Track*> list_addresses(const std::vector<Track>& tracks) {
  std::vector<const Track*> addresses;
  addresses.reserve(tracks.size());
  for (const Track& track : tracks) addresses.push_back(&track);
  return addresses;
}

Selection select_requested(const Tracks& tracks, const Query& query, const Section& request) {
  const std::vector<std::string> names = request.has("regions") ? request.texts("regions") : std::vector<std::string>{};
  if (names.size() > kMaxRegions) request.fail("regions", std::format("may have {} names at most.", kMaxRegions));
  const auto has_frequency = [&](const Track& track) { return !query.frequencies(track).empty(); };
  Selection selection;
  selection.regions = select_tracks(tracks.list_visible_regions(), query, [&](const Track& track) {
    return (!request.has("regions") || std::ranges::contains(names, track.name)) && has_frequency(track);
  });
  if (request.boolean("uniform_level", false)) {
    selection.uniform_levels = select_tracks(list_addresses(tracks.uniform_levels), query, has_frequency);
  }
  if (request.boolean("spheroids", false)) {
    selection.spheroids = select_tracks(list_addresses(tracks.spheroids), query, [](const Track&) { return true; });
  }

  std::size_t curves = kSpheroidQuantities.size() * selection.spheroids.size();
  for (const Track* track : selection.regions) curves += query.quantities.size() * query.frequencies(*track).size();
  for (const Track* track : selection.uniform_levels) curves += query.frequencies(*track).size();
  if (3 * curves * query.points > kMaxNumbers) {
    request.fail("points", std::format("may be {} at most for these {} curves. Ask for fewer points or curves.",
                                       kMaxNumbers / 3 / curves, curves));
  }
  return selection;
}

/// A quantity's key in the reply, and its index among a track's quantities.
using QuantityKeys = std::vector<std::pair<std::string_view, std::size_t>>;

/// The members of an open object, for a track whose columns are [quantity, frequency].
void put_curves_by_frequency(std::string& json, const Track& track, const Query& query, const QuantityKeys& keys) {
  const std::vector<std::size_t> frequencies = query.frequencies(track);
  open_list(json, "frequencies_hz");
  for (const std::size_t frequency : frequencies) put_number(next(json), track.frequencies_hz[frequency]);
  json += ']';
  const std::vector<Summary> groups = track.series.read(query.from_s, query.to_s, query.points);
  const Rows rows = put_times(json, groups);
  for (const auto& [key, quantity] : keys) {
    open_list(json, key);
    for (const std::size_t frequency : frequencies) {
      put_curve(next(json), rows, quantity * track.frequencies_hz.size() + frequency);
    }
    json += ']';
  }
}

void put_region(std::string& json, const Track& track, const Query& query) {
  QuantityKeys keys;
  for (const std::size_t quantity : query.quantities) keys.emplace_back(kQuantities[quantity].name, quantity);
  next(json) += "{\"name\":" + json_string(track.name);
  if (track.region_id > 0) json += std::format(",\"id\":{}", track.region_id);
  put_curves_by_frequency(json, track, query, keys);
  json += '}';
}

/// Of a group that mixes kinds, the extreme that is nearer to their mean.
std::string_view get_kind_name(const Summary& group) {
  const float low = group.min.back(), high = group.max.back();
  return name_of(static_cast<ObjectKind>(static_cast<int>(2 * group.mean.back() <= low + high ? low : high)));
}

void put_spheroid(std::string& json, const Track& track, const Query& query) {
  const std::vector<Summary> groups = track.series.read(query.from_s, query.to_s, query.points);
  if (groups.empty()) return;
  next(json) += std::format(R"({{"id":{},"kind":"{}")", track.name, get_kind_name(groups.back()));
  const Rows rows = put_times(json, groups);
  for (std::size_t column = 0; column < kSpheroidQuantities.size(); ++column) {
    put_curve(next(json) += std::format("\"{}\":", kSpheroidQuantities[column].name), rows, column);
  }
  json += '}';
}

}  // namespace

std::string trends_reply(const Tracks& tracks, const Section& request) {
  request.allow({"command", "experiment", "well", "from_s", "to_s", "points", "regions", "quantities", "frequency_hz",
                 "spheroids", "uniform_level"});
  const Query query(request);
  const Selection selection = select_requested(tracks, query, request);

  const Series* medium =
      tracks.trends.empty() || tracks.trends[0].series.first_s() == kForever ? nullptr : &tracks.trends[0].series;
  std::string json = medium == nullptr
                         ? R"({"first_s":null,"last_s":null)"
                         : std::format(R"({{"first_s":{},"last_s":{})", medium->first_s(), medium->last_s());
  open_list(json, "names");
  std::set<std::string_view> listed;
  for (const Track* track : tracks.list_visible_regions()) {
    if (listed.insert(track->name).second) next(json) += json_string(track->name);
  }
  json += R"(],"medium":{)";
  const auto groups = medium == nullptr ? std::vector<Summary>{} : medium->read(query.from_s, query.to_s, query.points);
  const Rows rows = put_times(json, groups);
  put_curve(json += R"(,"value":)", rows, 0);
  open_list(json += '}', "regions");
  for (const Track* track : selection.regions) put_region(json, *track, query);
  open_list(json += ']', "uniform_level");
  for (const Track* track : selection.uniform_levels) {
    put_curves_by_frequency(next(json) += '{', *track, query, {{"value", 0}});
    json += '}';
  }
  open_list(json += ']', "spheroids");
  for (const Track* track : selection.spheroids) put_spheroid(json, *track, query);
  return json += "]}";
}

}  // namespace eit::history
