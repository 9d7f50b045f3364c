#include "tools/python/binding/convert.h"

#include <format>

#include "config/sensor_section.h"
#include "protocol/types/quantity.h"
#include "protocol/util/error.h"

namespace eit::python {

nb::object copy_to_array(const void* data, std::size_t size, nb::dlpack::dtype type) {
  void* address = size > 0 ? const_cast<void*>(data) : &size;  // An empty vector has none.
  return nb::ndarray<nb::numpy>(address, {size}, nb::handle(), {}, type).cast(nb::rv_policy::copy);
}

Sensor parse_sensor(const std::string& json) { return read_sensor(Section::parse(json, "eitd.Sensor")); }

nb::dict describe_sensor_keys(const Sensor& sensor) {
  nb::dict keys;
  keys["diameter_mm"] = sensor.diameter_mm;
  keys["electrodes"] = sensor.electrodes;
  keys["electrode_width_mm"] = sensor.electrode_width_mm;
  keys["first_electrode_deg"] = sensor.first_electrode_deg;
  keys["clockwise"] = sensor.clockwise;
  if (!sensor.channel_map.empty()) {
    keys["channel_map"] = to_list(sensor.channel_map, [](int electrode) { return electrode + 1; });
  }
  if (sensor.shape == Sensor::Shape::kDisc) return keys;
  keys["shape"] = "well";
  keys["height_mm"] = sensor.height_mm;
  keys["layer_mm"] = sensor.layer_mm;
  keys["electrode_length_mm"] = sensor.electrode_length_mm;
  keys["electrodes_on"] = sensor.floor_electrodes() ? "floor" : "wall";
  if (sensor.floor_electrodes()) keys["electrode_ring_mm"] = sensor.electrode_ring_mm;
  return keys;
}

Layout read_layout(nb::handle layout) {
  Layout result{.frequencies_hz = nb::cast<std::vector<double>>(layout.attr("frequencies_hz")),
                .magnitudes = nb::cast<bool>(layout.attr("magnitudes"))};
  const auto table = nb::cast<InputArray<int>>(layout.attr("table"));
  for (std::size_t index = 0; index + 4 <= table.size(); index += 4) {
    const int* row = table.data() + index;
    result.table.push_back({row[0] - 1, row[1] - 1, row[2] - 1, row[3] - 1});
  }
  return result;
}

nb::object table_to_array(const MeasurementTable& table) {
  return to_column(table, [](const Measurement& row) {
    return std::vector{row.source + 1, row.sink + 1, row.plus + 1, row.minus + 1};
  });
}

FrameSet make_frame_set(const InputArray<std::complex<float>>& volts, const Layout& layout) {
  if (volts.size() != layout.size()) {
    throw InputError(std::format("The frame set has {} values; the layout has {}.", volts.size(), layout.size()));
  }
  return {.volts = {volts.data(), volts.data() + volts.size()}};
}

nb::dict tabulate_objects(const std::vector<Spheroid>& objects) {
  nb::dict columns;
  columns["id"] = to_column(objects, &Spheroid::id);
  columns["kind"] = to_list(objects, [](const Spheroid& object) { return std::string(name_of(object.kind)); });
  for (const SpheroidQuantity& quantity : kSpheroidQuantities) {
    columns[std::string(quantity.name).c_str()] = to_column(objects, quantity.value);
  }
  columns["moment_mm3"] = to_column(objects, &Spheroid::moment_mm3);
  return columns;
}

}  // namespace eit::python
