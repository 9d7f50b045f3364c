#pragma once

// HDF5 dimension scales, from which xarray and other netCDF readers take the names and coordinates of axes.
// Failures are HighFive::Exception.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace HighFive {
class DataSet;
class Group;
}  // namespace HighFive

namespace eit {

/// Maps a dataset to the scale of each of its axes. An empty list makes the dataset a scale itself. Readers find a
/// scale only in the dataset's own group, or in one above it.
using AxisScales = std::map<std::string, std::vector<std::string>>;

void attach_scale(const HighFive::DataSet& dataset, unsigned axis, const HighFive::DataSet& scale);

/// Labels each dataset directly in `group`. Call it once, after the last of them is created. Unless `axes` lists it, a
/// dataset has `row_scale` as its first axis and `frequencies_hz` as its second. Each scale is a 1D dataset.
void attach_scales(const HighFive::Group& group, const std::string& row_scale, const AxisScales& axes = {});

/// A constant scale. T is int, double or std::string.
template <typename T>
void create_scale(HighFive::Group& group, const std::string& name, const std::vector<T>& values,
                  const std::string& units = "");

/// `first`, `first` + 1, and so on.
void create_index_scale(HighFive::Group& group, const std::string& name, int first, std::size_t count);

/// `x_mm` and `y_mm`: the pixel centres of a square image.
void create_pixel_scales(HighFive::Group& group, std::size_t grid_size, double diameter_mm);

/// The unit in which a name ends, such as "mm3" for "volume_mm3"; "1" for a name of one word.
inline std::string get_unit_suffix(std::string_view name) {
  return name.contains('_') ? std::string(name.substr(name.rfind('_') + 1)) : "1";
}

}  // namespace eit
