#include "daemon/history/drawn_regions.h"

#include <algorithm>
#include <format>
#include <functional>

namespace eit::history {

bool has_same_circle(const Region& first, const Region& second) {
  return first.x_mm == second.x_mm && first.y_mm == second.y_mm && first.radius_mm == second.radius_mm;
}

std::vector<DrawnRegion> match_regions(std::vector<DrawnRegion> previous, const std::vector<Region>& regions,
                                       double elapsed_s, int& last_id) {
  std::vector<DrawnRegion> matched;
  matched.reserve(regions.size());
  for (const Region& region : regions) matched.emplace_back(0, region, elapsed_s);
  const auto match_by = [&](const auto& is_match) {
    for (DrawnRegion& drawn : matched) {
      const auto found = std::ranges::find_if(previous, std::bind_front(is_match, drawn.region), &DrawnRegion::region);
      if (drawn.id != 0 || found == previous.end()) continue;
      drawn.id = found->id;
      if (has_same_circle(drawn.region, found->region)) drawn.since_s = found->since_s;
      previous.erase(found);
    }
  };
  match_by(std::equal_to());
  match_by(&has_same_circle);
  match_by([](const Region& first, const Region& second) { return first.name == second.name; });
  for (DrawnRegion& drawn : matched) {
    if (drawn.id == 0) drawn.id = ++last_id;
  }
  return matched;
}

std::string describe_region_changes(const std::vector<Region>& before, const std::vector<Region>& after) {
  int last_id = 0;
  const std::vector<DrawnRegion> previous = match_regions({}, before, 0, last_id);
  const std::vector<DrawnRegion> present = match_regions(previous, after, 0, last_id);
  std::string text;
  for (const DrawnRegion& drawn : previous) {
    if (!std::ranges::contains(present, drawn.id, &DrawnRegion::id))
      text += std::format("Removed {}. ", drawn.region.name);
  }
  for (const auto& [id, region, since_s] : present) {
    const auto old = std::ranges::find(previous, id, &DrawnRegion::id);
    if (old == previous.end() || !has_same_circle(old->region, region)) {
      text += std::format("{} {}: centre ({:.3g}, {:.3g}) mm, radius {:.3g} mm. ",
                          old == previous.end() ? "Added" : "Changed", region.name, region.x_mm, region.y_mm,
                          region.radius_mm);
    } else if (old->region.name != region.name) {
      text += std::format("Renamed {} to {}. ", old->region.name, region.name);
    }
  }
  return text;
}

}  // namespace eit::history
