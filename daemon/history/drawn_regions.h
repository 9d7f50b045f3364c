#pragma once

#include <string>
#include <vector>

#include "protocol/types/trend.h"

namespace eit::history {

/// A region that the user has set.
struct DrawnRegion {
  int id = 0;  ///< From 1. It lasts through renaming and moving, and is never reused in an experiment.
  Region region;
  double since_s = 0;  ///< When it got its circle. Earlier points are measured on the stored images.

  [[nodiscard]] const std::string& get_name() const { return region.name; }
  bool operator==(const DrawnRegion&) const = default;
};

bool has_same_circle(const Region& first, const Region& second);

/// Gives each of `regions` the id of the `previous` one with its circle, or else of that with its name, or else the id
/// after `last_id`, which is advanced.
std::vector<DrawnRegion> match_regions(std::vector<DrawnRegion> previous, const std::vector<Region>& regions,
                                       double elapsed_s, int& last_id);

/// What has changed, in sentences; empty if nothing has.
std::string describe_region_changes(const std::vector<Region>& before, const std::vector<Region>& after);

}  // namespace eit::history
