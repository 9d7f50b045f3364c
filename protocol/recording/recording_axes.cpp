#include "protocol/recording/recording_axes.h"

#include <highfive/highfive.hpp>

#include "protocol/recording/dimension_scales.h"
#include "protocol/types/quantity.h"

namespace eit {

// A nested group's row scale differs from its parent's, since readers take scales of one name to be of one size.
void label_new_groups(Tables& tables, const Description& description, std::set<std::string>& labelled_groups) {
  using Labels = std::vector<std::string>;
  HighFive::Group group;
  const auto open_if_new = [&](const std::string& name) {
    if (labelled_groups.contains(name) || !tables.has_column(name)) return false;
    labelled_groups.insert(name);
    group = tables.get_group(name);
    return true;
  };
  const Layout& layout = description.layout;
  const std::size_t electrode_count = description.sensor.electrodes;

  if (open_if_new("sensor")) attach_scales(group, "channel_map");
  if (open_if_new("events")) attach_scales(group, "elapsed_s");
  if (open_if_new("raw")) {
    create_index_scale(group, "measurement", 0, layout.table.size());
    create_scale(group, "terminal", Labels{"source", "sink", "plus", "minus"});
    attach_scales(group, "frame",
                  {{"volts", {"frame", "frequencies_hz", "measurement"}}, {"table", {"measurement", "terminal"}}});
  }
  if (open_if_new("bursts")) {
    create_scale(group, "frequencies_hz", layout.frequencies_hz, "Hz");
    attach_scales(group, "frame");
  }
  if (open_if_new("baselines")) {
    create_scale(group, "frequencies_hz", layout.frequencies_hz, "Hz");
    create_index_scale(group, "measurement", 0, layout.table.size());
    create_index_scale(group, "electrode", 1, electrode_count);
    attach_scales(group, "id", {{"volts", {"id", "frequencies_hz", "measurement"}}, {"faults", {"id", "electrode"}}});
  }
  if (open_if_new("regions")) {
    create_scale(group, "parameter", Labels{"x", "y", "radius"});
    attach_scales(group, "elapsed_s", {{"circle_mm", {"name", "parameter"}}});
  }
  if (open_if_new("trends")) {
    attach_scales(group, "frame", {{"baseline_ids", {}}, {"region_names", {}}});
    AxisScales axes;
    for (const Quantity& quantity : kQuantities) {
      axes[std::string(quantity.name)] = {"region", "/trends/frequencies_hz"};
    }
    attach_scales(group.getGroup("regions"), "region", axes);
  }
  if (open_if_new("spheroids")) {
    attach_scales(group, "id");
    attach_scales(group.getGroup("fits"), "frame", {{"baseline_ids", {}}});
  }
  if (open_if_new("images")) {
    create_pixel_scales(group, tables.rows("images/mask"), description.sensor.diameter_mm);
    create_index_scale(group, "electrode", 1, electrode_count);
    create_scale(group, "raw_frequencies_hz", layout.frequencies_hz, "Hz");
    attach_scales(group, "frame",
                  {{"pixels", {"frame", "frequencies_hz", "y_mm", "x_mm"}},
                   {"mask", {"y_mm", "x_mm"}},
                   {"faults", {"frame", "electrode"}},
                   {"untrusted", {"frame", "raw_frequencies_hz"}}});
  }
}

}  // namespace eit
