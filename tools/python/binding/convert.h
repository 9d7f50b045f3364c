#pragma once

// Conversions between Python's values and the project's. Arrays leave as flat copies, and the package shapes them.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <complex>
#include <functional>
#include <ranges>
#include <string>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/sensor.h"
#include "protocol/types/spheroid.h"

namespace eit::python {

namespace nb = nanobind;

template <typename T>
using InputArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

template <typename Function>
auto run_without_gil(Function function) {
  const nb::gil_scoped_release release;
  return function();
}

nb::object copy_to_array(const void* data, std::size_t size, nb::dlpack::dtype type);

/// For anything with data() and size(), in its storage order.
template <typename Values>
nb::object to_array(const Values& values) {
  return copy_to_array(values.data(), values.size(), nb::dtype<std::remove_cvref_t<decltype(*values.data())>>());
}

/// One field of each row, which is a number or a list of them, as one array.
template <typename Row, typename Field>
nb::object to_column(const std::vector<Row>& rows, Field field) {
  using Value = std::remove_cvref_t<std::invoke_result_t<Field, const Row&>>;
  if constexpr (std::ranges::range<Value>) {
    Value values;
    for (const Row& row : rows) values.append_range(std::invoke(field, row));
    return to_array(values);
  } else {
    std::vector<std::conditional_t<std::is_same_v<Value, bool>, std::uint8_t, Value>> values;
    values.reserve(rows.size());
    for (const Row& row : rows) values.push_back(std::invoke(field, row));
    return to_array(values);
  }
}

template <typename Row, typename Field>
nb::list to_list(const std::vector<Row>& rows, Field field) {
  nb::list values;
  for (const Row& row : rows) values.append(std::invoke(field, row));
  return values;
}

/// `json` is the `sensor` section of the settings.
Sensor parse_sensor(const std::string& json);
nb::dict describe_sensor_keys(const Sensor& sensor);

/// From an eitd.Layout.
Layout read_layout(nb::handle layout);
/// Counts from 1, with 0 for ground.
nb::object table_to_array(const MeasurementTable& table);

/// Throws InputError unless `volts` has the size of `layout`.
FrameSet make_frame_set(const InputArray<std::complex<float>>& volts, const Layout& layout);

/// A column for each member.
nb::dict tabulate_objects(const std::vector<Spheroid>& objects);

void bind_forward_model(nb::module_& module);
void bind_input(nb::module_& module);
void bind_pipeline(nb::module_& module);
void bind_recording(nb::module_& module);

}  // namespace eit::python
