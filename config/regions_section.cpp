#include "config/regions_section.h"

#include <cmath>
#include <format>
#include <set>

namespace eit {

std::vector<Region> read_regions(const Section& parent, const Sensor& sensor) {
  const std::vector<Section> sections = parent.sections("regions");
  if (sections.size() > kMaxRegions) {
    parent.fail("regions", std::format("has {} entries, but may have {} at most.", sections.size(), kMaxRegions));
  }
  const double radius_mm = sensor.diameter_mm / 2;
  std::vector<Region> regions;
  std::set<std::string> names;
  for (const Section& section : sections) {
    section.allow({"name", "x_mm", "y_mm", "radius_mm"});
    const Region& region = regions.emplace_back(section.text("name"), section.number("x_mm", {-radius_mm, radius_mm}),
                                                section.number("y_mm", {-radius_mm, radius_mm}),
                                                section.number("radius_mm", {0.001, sensor.diameter_mm}));
    if (std::hypot(region.x_mm, region.y_mm) >= radius_mm + region.radius_mm) {
      section.fail("x_mm", "and y_mm put the region outside the sensor. They count from its centre.");
    }
    if (region.name.find_first_not_of(" \t\r\n") == std::string::npos) section.fail("name", "is blank.");
    if (region.name.size() > kMaxNameBytes)
      section.fail("name", std::format("is longer than {} bytes.", kMaxNameBytes));
    if (!names.insert(region.name).second) {
      section.fail("name", std::format("is \"{}\", as is an earlier region's. Give each its own.", region.name));
    }
  }
  return regions;
}

}  // namespace eit
