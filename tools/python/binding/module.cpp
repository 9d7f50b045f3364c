// eitd._core. Only the package calls it, and eitd/_core.pyi has its signatures.

#include <format>

#include "config/local_sockets.h"
#include "config/wells_section.h"
#include "protocol/types/opposite_table.h"
#include "protocol/util/error.h"
#include "recon/analysis/scores.h"
#include "tools/python/binding/convert.h"

namespace eit::python {
namespace {

/// By well name, which is empty without `wells`.
nb::dict load_sensors(const std::string& file) {
  nb::dict sensors;
  for (const Settings& settings : split_by_well(load_settings(file))) {
    if (!settings.sensor.sensitivity_file.empty()) {
      throw InputError(std::format("{}: only eitd and eitlab read sensor.sensitivity_file. Remove the key.", file));
    }
    sensors[settings.well.c_str()] = describe_sensor_keys(settings.sensor);
  }
  return sensors;
}

nb::dict load_endpoints(const std::string& file) {
  const Settings settings = load_settings(file);
  nb::dict keys;
  keys["endpoint"] = settings.publish.endpoint;
  keys["request_endpoint"] = settings.publish.request_endpoint;
  keys["control_endpoint"] = settings.control.endpoint;
  keys["server_key"] = settings.curve.server_key;
  keys["key_file"] = settings.curve.key_file.string();
  keys["is_encrypted"] = is_encrypted(settings.publish, settings.curve);
  keys["stream_socket"] = stream_socket(settings).string();
  keys["control_socket"] = control_socket(settings).string();
  return keys;
}

nb::dict score_images(const InputArray<float>& images, const InputArray<float>& truth,
                      const InputArray<std::uint8_t>& mask) {
  const Scores scores = run_without_gil(
      [&] { return score({images.data(), images.size()}, {truth.data(), truth.size()}, {mask.data(), mask.size()}); });
  nb::dict values;
  for (const ScoreKind& kind : kScoreKinds) values[std::string(kind.key).c_str()] = scores.*kind.value;
  return values;
}

}  // namespace
}  // namespace eit::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace eit;
  using namespace eit::python;
  nb::set_leak_warnings(false);  // A notebook's objects may outlive the interpreter.
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  module.attr("__version__") = EITD_VERSION;
  module.def("check_sensor", [](const std::string& json) { return describe_sensor_keys(parse_sensor(json)); });
  module.def("load_sensors", load_sensors);
  module.def("load_endpoints", load_endpoints);
  module.def("make_single_ended_table",
             [](int electrodes, int drive_skip) { return table_to_array(single_ended_table(electrodes, drive_skip)); });
  module.def("make_opposite_table", [](int electrodes) { return table_to_array(opposite_table(electrodes)); });
  module.def("score", score_images);
  bind_forward_model(module);
  bind_input(module);
  bind_pipeline(module);
  bind_recording(module);
}
