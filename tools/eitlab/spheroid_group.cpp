#include "tools/eitlab/spheroid_group.h"

#include <limits>
#include <ranges>
#include <string>
#include <utility>

#include "protocol/recording/dimension_scales.h"
#include "protocol/types/quantity.h"

namespace eit {
namespace {

constexpr hsize_t kChunkRowCount = 512;

/// Appends rows of `row_shape` to a dataset, which is created if it is absent.
template <typename T>
HighFive::DataSet append_rows(HighFive::File& file, const std::string& path, const std::vector<T>& values,
                              std::size_t row_count, const std::vector<std::size_t>& row_shape = {}) {
  const auto get_shape = [&](std::size_t rows) {
    std::vector shape{rows};
    shape.append_range(row_shape);
    return shape;
  };
  if (!file.exist(path)) {
    HighFive::DataSetCreateProps properties;
    properties.add(HighFive::Chunking(get_shape(kChunkRowCount) | std::ranges::to<std::vector<hsize_t>>()));
    file.createDataSet<T>(path, HighFive::DataSpace(get_shape(0), get_shape(HighFive::DataSpace::UNLIMITED)),
                          properties);
  }
  HighFive::DataSet dataset = file.getDataSet(path);
  if (row_count == 0) return dataset;
  std::vector<std::size_t> offset(1 + row_shape.size());
  offset[0] = dataset.getDimensions()[0];
  dataset.resize(get_shape(offset[0] + row_count));
  dataset.select(offset, get_shape(row_count)).write_raw(values.data());
  file.flush();  // A write that fails when the dataset closes would not be thrown.
  return dataset;
}

}  // namespace

SpheroidGroupWriter::SpheroidGroupWriter(HighFive::File file, std::size_t frequency_count)
    : file_(std::move(file)), frequency_count_(frequency_count) {}

void SpheroidGroupWriter::append(std::size_t image_index, const std::vector<Spheroid>& objects) {
  objects_.append_range(objects);
  image_indices_.resize(objects_.size(), static_cast<std::int64_t>(image_index));
}

void SpheroidGroupWriter::flush() {
  const std::size_t row_count = objects_.size();
  const auto append_field = [&](const std::string& path, auto field) {
    return append_rows(file_, path, objects_ | std::views::transform(field) | std::ranges::to<std::vector>(),
                       row_count);
  };
  append_rows(file_, "spheroids/index", image_indices_, row_count);
  append_field("spheroids/id", &Spheroid::id);
  HighFive::DataSet kind =
      append_field("spheroids/kind", [](const Spheroid& object) { return std::to_underlying(object.kind); });
  if (!kind.hasAttribute("kinds")) {
    kind.createAttribute("kinds", std::vector<std::string>(kObjectKindNames.begin(), kObjectKindNames.end()));
  }
  for (const SpheroidQuantity& quantity : kSpheroidQuantities) {
    append_field("spheroids/" + std::string(quantity.name), quantity.value);
  }

  constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
  std::vector<std::complex<double>> moments;
  for (Spheroid& object : objects_) {
    object.moment_mm3.resize(frequency_count_, {kMissing, kMissing});
    moments.append_range(object.moment_mm3);
  }
  append_rows(file_, "spheroids/moment_mm3", moments, row_count, {frequency_count_});
  objects_.clear();
  image_indices_.clear();
}

void SpheroidGroupWriter::label_axes() {
  const HighFive::Group group = file_.getGroup("spheroids");
  for (const SpheroidQuantity& quantity : kSpheroidQuantities) {
    group.getDataSet(std::string(quantity.name)).createAttribute("units", get_unit_suffix(quantity.name));
  }
  group.getDataSet("moment_mm3").createAttribute("units", std::string("mm3"));
  attach_scales(group, "id", {{"moment_mm3", {"id", "/frequencies_hz"}}});
}

}  // namespace eit
