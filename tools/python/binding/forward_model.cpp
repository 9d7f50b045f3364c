#include <numbers>
#include <numeric>

#include "protocol/util/directory_cache.h"
#include "protocol/util/error.h"
#include "recon/forward/four_terminal.h"
#include "recon/forward/realistic_well.h"
#include "recon/forward/resolutions.h"
#include "recon/forward/simulator.h"
#include "recon/preprocess/data_subspace.h"
#include "tools/python/binding/convert.h"

namespace eit::python {
namespace {

nb::dict build_mesh(const std::string& sensor_json) {
  const Sensor sensor = parse_sensor(sensor_json);
  const Mesh mesh = run_without_gil(
      [&] { return Mesh(sensor, sensor.shape == Sensor::Shape::kWell ? kFineWellResolution : kDiscResolution); });
  nb::dict arrays;
  arrays["nodes"] = to_column(mesh.plan.nodes, [](const auto& node) { return std::vector{node.x(), node.y()}; });
  arrays["triangles"] =
      to_column(mesh.plan.elements, [](const auto& corners) { return std::vector(corners.begin(), corners.end()); });
  arrays["electrode"] = to_array(mesh.plan.electrode);
  arrays["levels"] = to_array(mesh.levels);
  return arrays;
}

nb::object select_four_terminal(const std::string& sensor_json, nb::handle layout) {
  return table_to_array(FourTerminal(parse_sensor(sensor_json), read_layout(layout).table).table());
}

nb::object compute_differences(const std::string& sensor_json, nb::handle layout_object,
                               const InputArray<std::complex<float>>& volts) {
  const Layout layout = read_layout(layout_object);
  return to_array(FourTerminal(parse_sensor(sensor_json), layout.table).values(make_frame_set(volts, layout)));
}

/// Any thread may call.
struct BoundOperator {
  Grid grid;
  std::unique_ptr<ForwardOperator> model;

  BoundOperator(const std::string& sensor_json, nb::handle layout_object, int grid_size) : grid{grid_size} {
    const Sensor sensor = parse_sensor(sensor_json);
    const FourTerminal four_terminal(sensor, read_layout(layout_object).table);
    const nb::gil_scoped_release release;
    model = std::make_unique<ForwardOperator>(sensor, four_terminal.table(), grid, std::span<const double>(),
                                              open_user_cache().get());
  }

  [[nodiscard]] nb::object get_uniform() const { return to_array(model->uniform()); }
  [[nodiscard]] nb::object get_jacobian() const { return to_array(model->sensitivity()); }

  [[nodiscard]] nb::object solve(const InputArray<float>& pixels) const {
    if (std::cmp_not_equal(pixels.size(), model->sensitivity().cols())) {
      throw InputError("conductivity must have one value for each column of the Jacobian.");
    }
    return to_array(run_without_gil([&] { return model->solve({pixels.data(), pixels.size()}); }));
  }

  /// [measurement, mode]
  [[nodiscard]] nb::object compute_whitening() const {
    std::vector<int> rows(model->uniform().size());
    std::ranges::iota(rows, 0);
    return to_array(run_without_gil([&] { return DataSubspace(*model, grid, rows); }).get_projection());
  }
};

/// Any thread may call.
struct BoundSimulator {
  Sensor sensor;
  Layout layout;
  std::unique_ptr<Simulator> simulator;

  BoundSimulator(const std::string& sensor_json, nb::handle layout_object, double current_a)
      : sensor(parse_sensor(sensor_json)), layout(read_layout(layout_object)) {
    const nb::gil_scoped_release release;
    simulator = std::make_unique<Simulator>(sensor, layout, current_a);
  }

  /// From eitd.model.encode_inclusion.
  [[nodiscard]] std::vector<Inclusion> read_inclusions(const nb::list& objects) const {
    std::vector<Inclusion> inclusions;
    for (const nb::handle object : objects) {
      const auto read_length = [&](const char* key) { return sensor.radii(nb::cast<double>(object[key])); };
      inclusions.push_back({.shape = static_cast<Inclusion::Shape>(nb::cast<int>(object["shape"])),
                            .x = read_length("x_mm"),
                            .y = read_length("y_mm"),
                            .half_width = read_length("width_mm") / 2,
                            .half_height = read_length("height_mm") / 2,
                            .angle_rad = nb::cast<double>(object["angle_deg"]) * std::numbers::pi / 180,
                            .conductivity = nb::cast<std::vector<double>>(object["real"]),
                            .susceptance = nb::cast<std::vector<double>>(object["imaginary"])});
    }
    return inclusions;
  }

  /// A negative `well_seed` is the ideal sensor, and an infinite `snr_db` is no noise.
  [[nodiscard]] nb::object measure(const nb::list& objects, double medium, int well_seed, double hours, int frame_count,
                                   double snr_db, std::uint32_t noise_seed) const {
    Scene scene;
    if (well_seed >= 0) scene = RealisticWell(sensor, layout.frequencies_hz.size(), well_seed, {}).get_scene(hours);
    scene.inclusions = read_inclusions(objects);
    scene.medium *= medium;
    return to_array(run_without_gil([&] {
      const FrameSet exact = simulator->measure(scene);
      std::mt19937 random(noise_seed);
      std::vector<std::complex<float>> volts;
      for (int index = 0; index < frame_count; ++index) {
        FrameSet frame = exact;
        if (std::isfinite(snr_db)) simulator->add_noise(frame, snr_db, random);
        volts.append_range(frame.volts);
      }
      return volts;
    }));
  }

  [[nodiscard]] nb::object draw(const nb::list& objects, int grid_size) const {
    const Scene scene{.inclusions = read_inclusions(objects)};
    return to_array(run_without_gil([&] { return simulator->truth(scene, Grid{grid_size}); }));
  }
};

}  // namespace

void bind_forward_model(nb::module_& module) {
  module.def("build_mesh", build_mesh);
  module.def("list_inside_pixels", [](int grid_size) { return to_array(Grid{grid_size}.inside_pixels()); });
  module.def("select_four_terminal", select_four_terminal);
  module.def("compute_differences", compute_differences);
  nb::class_<BoundOperator>(module, "ForwardOperator")
      .def(nb::init<const std::string&, nb::handle, int>())
      .def("get_uniform", &BoundOperator::get_uniform)
      .def("get_jacobian", &BoundOperator::get_jacobian)
      .def("solve", &BoundOperator::solve)
      .def("compute_whitening", &BoundOperator::compute_whitening);
  nb::class_<BoundSimulator>(module, "Simulator")
      .def(nb::init<const std::string&, nb::handle, double>())
      .def("measure", &BoundSimulator::measure)
      .def("draw", &BoundSimulator::draw);
}

}  // namespace eit::python
