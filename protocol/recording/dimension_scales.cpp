#include "protocol/recording/dimension_scales.h"

#include <hdf5_hl.h>

#include <highfive/highfive.hpp>
#include <numeric>
#include <set>

#include "protocol/types/image_set.h"

namespace eit {

void attach_scale(const HighFive::DataSet& dataset, unsigned axis, const HighFive::DataSet& scale) {
  if (H5DSattach_scale(dataset.getId(), scale.getId(), axis) < 0) {
    throw HighFive::DataSetException("cannot attach a dimension scale to " + dataset.getPath());
  }
}

void attach_scales(const HighFive::Group& group, const std::string& row_scale, const AxisScales& axes) {
  const std::vector<std::string> default_axes{row_scale, "frequencies_hz"};
  std::set<std::string> scales(default_axes.begin(), default_axes.end());
  for (const auto& [name, own_axes] : axes) {
    scales.insert(own_axes.begin(), own_axes.end());
    if (own_axes.empty()) scales.insert(name);
  }

  std::vector<std::string> names = group.listObjectNames();
  std::erase_if(names, [&](const auto& name) { return group.getObjectType(name) != HighFive::ObjectType::Dataset; });
  for (const std::string& name : names) {
    if (scales.contains(name) && H5DSset_scale(group.getDataSet(name).getId(), name.c_str()) < 0) {
      throw HighFive::DataSetException("cannot make " + name + " a dimension scale");
    }
  }
  for (const std::string& name : names) {
    if (scales.contains(name)) continue;
    const HighFive::DataSet dataset = group.getDataSet(name);
    const std::vector<std::string>& own_axes = axes.contains(name) ? axes.at(name) : default_axes;
    for (unsigned axis = 0; axis < dataset.getDimensions().size(); ++axis) {
      attach_scale(dataset, axis, group.getDataSet(own_axes.at(axis)));
    }
  }
}

template <typename T>
void create_scale(HighFive::Group& group, const std::string& name, const std::vector<T>& values,
                  const std::string& units) {
  HighFive::DataSet dataset = group.createDataSet(name, values);
  if (!units.empty()) dataset.createAttribute("units", units);
}

template void create_scale(HighFive::Group&, const std::string&, const std::vector<int>&, const std::string&);
template void create_scale(HighFive::Group&, const std::string&, const std::vector<double>&, const std::string&);
template void create_scale(HighFive::Group&, const std::string&, const std::vector<std::string>&, const std::string&);

void create_index_scale(HighFive::Group& group, const std::string& name, int first, std::size_t count) {
  std::vector<int> indices(count);
  std::ranges::iota(indices, first);
  create_scale(group, name, indices);
}

void create_pixel_scales(HighFive::Group& group, std::size_t grid_size, double diameter_mm) {
  const Grid grid{static_cast<int>(grid_size)};
  std::vector<double> x_mm(grid_size), y_mm(grid_size);
  for (int index = 0; index < grid.size; ++index) {
    x_mm[index] = grid.x(index) * diameter_mm / 2;
    y_mm[index] = grid.y(index) * diameter_mm / 2;
  }
  create_scale(group, "x_mm", x_mm, "mm");
  create_scale(group, "y_mm", y_mm, "mm");
}

}  // namespace eit
