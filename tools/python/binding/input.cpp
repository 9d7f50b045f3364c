#include "drivers/files/input.h"

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "drivers/files/reference_match.h"
#include "protocol/recording/reader.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "tools/eitlab/relative_changes.h"
#include "tools/python/binding/convert.h"

namespace eit::python {
namespace {

/// The attribute `key`, which is None or one of `names`. These are in the order of the enumerators.
template <typename Enum>
std::optional<Enum> read_choice(nb::handle options, const char* key, const std::vector<std::string>& names) {
  const auto name = nb::cast<std::optional<std::string>>(options.attr(key));
  if (!name) return std::nullopt;
  const auto found = std::ranges::find(names, *name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  throw InputError(std::format("{} is {}; expected one of {}.", key, in_quotes(*name), comma_list(names, in_quotes)));
}

/// From the package's normalised InputOptions.
InputOptions read_input_options(nb::handle options, int electrodes) {
  const auto read_text = [&](const char* key) { return nb::cast<std::string>(options.attr(key)); };
  return {.electrodes = electrodes,
          .kind = read_choice<InputOptions::Kind>(options, "kind", {"voltages", "relative", "potentials"}),
          .order = read_choice<InputOptions::Order>(options, "order", {"fixed", "rotated"}),
          .drive_skip = nb::cast<std::optional<int>>(options.attr("drive_skip")),
          .measure_skip = nb::cast<std::optional<int>>(options.attr("measure_skip")),
          .frames_in = read_choice<InputOptions::Axis>(options, "frames_in", {"rows", "columns"}),
          .frequencies_hz = nb::cast<std::vector<double>>(options.attr("frequencies")),
          .variable = read_text("variable"),
          .spectra_firmware = read_text("spectra_firmware"),
          .repairs_recordings = false,
          .pattern_file = read_text("pattern"),
          .pattern_variable = read_text("pattern_variable"),
          .frequency_selection = read_text("select_frequencies")};
}

/// A file of frames, and its reference if `reference_path` is not empty. Relative changes are given as voltages, whose
/// reference is the uniform sensor. One thread at a time may call.
class BoundInputs {
 public:
  BoundInputs(const std::string& path, const std::string& reference_path, const std::string& sensor_json,
              nb::handle options_object) {
    const Sensor sensor = parse_sensor(sensor_json);
    const InputOptions options = read_input_options(options_object, sensor.electrodes);
    InputOptions reference_options = options;
    reference_options.variable = nb::cast<std::string>(options_object.attr("reference_variable"));
    reference_options.variable_option = "--reference-variable";
    const nb::gil_scoped_release release;
    if (reference_path.empty()) {
      inputs_.frames = open_input(path, options);
    } else {
      inputs_ = open_input_pair(path, options, reference_path, reference_options);
      match_reference(inputs_, path, reference_path);
    }
    if (inputs_.frames->relative()) relative_.emplace(sensor, inputs_.frames->layout(), Grid{});
  }

  [[nodiscard]] nb::dict describe(bool of_reference) const {
    const Input& input = get_input(of_reference);
    nb::dict values;
    values["table"] = table_to_array(input.layout().table);
    values["frequencies_hz"] = input.layout().frequencies_hz;
    values["magnitudes"] = input.layout().magnitudes;
    values["frame_count"] = input.size();
    values["current_a"] = input.current_a().value_or(0);
    values["format"] = input.format();
    values["warnings"] = input.get_warnings();
    values["uniform"] = relative_ ? to_array(relative_->baseline().volts) : nb::none();
    return values;
  }

  /// The values, and why they are all NaN if the frame set is damaged.
  nb::tuple read_volts(bool of_reference, std::size_t index) {
    std::string problem;
    FrameSet frame = run_without_gil([&] { return get_input(of_reference).read(index, &problem); });
    if (relative_) relative_->to_volts(frame);
    return nb::make_tuple(to_array(frame.volts), problem);
  }

 private:
  [[nodiscard]] Input& get_input(bool of_reference) const {
    if (of_reference && !inputs_.reference) throw std::logic_error("No reference was opened.");
    return of_reference ? *inputs_.reference : *inputs_.frames;
  }

  InputPair inputs_;
  std::optional<RelativeChanges> relative_;
};

}  // namespace

void bind_input(nb::module_& module) {
  module.def("holds_recording",
             [](const std::string& path) { return std::ranges::any_of(list_h5_files(path), is_recording); });
  nb::class_<BoundInputs>(module, "Inputs")
      .def(nb::init<const std::string&, const std::string&, const std::string&, nb::handle>())
      .def("describe", &BoundInputs::describe)
      .def("read_volts", &BoundInputs::read_volts);
}

}  // namespace eit::python
