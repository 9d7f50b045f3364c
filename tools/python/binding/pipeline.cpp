#include "recon/pipeline.h"

#include <format>

#include "config/imaging_section.h"
#include "protocol/util/directory_cache.h"
#include "protocol/util/error.h"
#include "tools/python/binding/convert.h"
#include "tools/python/binding/problem_probe.h"

namespace eit::python {
namespace {

const EstimatorDescriptor& find_cpu_estimator(const Imaging& imaging) {
  if (imaging.device == Device::kCuda || !imaging.model_file.empty()) {
    throw InputError("device \"cuda\" and model_file need LibTorch, which this package lacks. Use eitlab reconstruct.");
  }
  for (const EstimatorDescriptor* descriptor : {&kLiveEstimator, &kLinearEstimator, &kAdmmMmvEstimator}) {
    if (descriptor->name == imaging.method) return *descriptor;
  }
  throw InputError(std::format(
      R"(method "{}" needs LibTorch, which this package lacks. Use "live", "linear" or "admm-mmv", or eitlab reconstruct.)",
      imaging.method));
}

nb::dict describe_image_set(const ImageSet& images) {
  nb::dict values;
  values["pixels"] = to_array(images.pixels);
  values["medium"] = images.medium;
  values["iterations"] = images.iterations;
  values["residual"] = images.residual;
  values["misfit"] = images.misfit;
  values["reliable"] = images.reliable;
  values["uniform_level"] = to_array(images.uniform_level);
  values["electrode_faults"] = to_list(images.health.faults, [](Fault fault) { return std::string(name_of(fault)); });
  values["untrusted_frequencies_hz"] = images.health.untrusted_hz;
  values["objects"] = images.spheroids ? nb::object(tabulate_objects(*images.spheroids)) : nb::none();
  return values;
}

/// One thread at a time may call.
struct BoundPipeline {
  using Volts = InputArray<std::complex<float>>;

  Layout layout;
  Imaging imaging;
  std::unique_ptr<Pipeline> pipeline;

  BoundPipeline(const std::string& sensor_json, nb::handle layout_object, const std::string& imaging_json, bool probes)
      : layout(read_layout(layout_object)), imaging(read_imaging(Section::parse(imaging_json, "eitd.Pipeline"), {})) {
    const Sensor sensor = parse_sensor(sensor_json);
    const nb::gil_scoped_release release;
    pipeline = std::make_unique<Pipeline>(probes ? kProbeEstimator : find_cpu_estimator(imaging), sensor, layout,
                                          imaging, open_user_cache());
    pipeline->allow_missing_values();
    pipeline->build_model([](double /*fraction*/) {
      const nb::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
  }

  [[nodiscard]] nb::dict describe() const {
    nb::dict values;
    values["frequencies_hz"] = pipeline->frequencies_hz();
    values["grid"] = imaging.grid;
    values["method"] = imaging.method;
    values["baseline_frames"] = imaging.baseline_frames;
    values["lead_in_count"] = pipeline->get_lead_in_count();
    return values;
  }

  [[nodiscard]] bool needs_baseline() const { return pipeline->needs_baseline(); }
  [[nodiscard]] std::string get_problem() const { return pipeline->problem(); }
  [[nodiscard]] std::string diagnose() const { return pipeline->diagnose_unreliable(); }
  bool add_to_baseline(const Volts& volts) { return pipeline->add_to_baseline(make_frame_set(volts, layout)); }
  void take_baseline() { pipeline->take_baseline(); }
  void discard_gathered() { pipeline->discard_gathered(); }

  void set_baseline(const Volts& volts, const std::vector<int>& fault_codes, int frame_count) {
    Baseline baseline{.mean = make_frame_set(volts, layout), .frames = frame_count};
    for (const int code : fault_codes) baseline.faults.push_back(static_cast<Fault>(code));
    pipeline->set_baseline(baseline);
  }

  nb::object process(const Volts& volts, std::int64_t acquired_ns) {
    FrameSet frame = make_frame_set(volts, layout);
    frame.acquired_ns = acquired_ns;
    const std::optional<ImageSet> images = run_without_gil([&] { return pipeline->image(frame); });
    return images ? nb::object(describe_image_set(*images)) : nb::none();
  }
};

/// Eigen's matrices other than the Jacobian arrive transposed.
nb::dict export_probed_problem() {
  const ProbedProblem problem = take_probed_problem();
  nb::dict arrays;
  arrays["table"] = table_to_array(problem.table);
  arrays["jacobian"] = to_array(problem.jacobian);
  arrays["projection"] = to_array(problem.projection);
  arrays["drift_whitening"] = to_array(problem.drift_whitening);
  arrays["change"] = to_array(problem.change);
  arrays["noise_levels"] = to_array(problem.noise_levels);
  return arrays;
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  module.def("take_probed_problem", export_probed_problem);
  nb::class_<BoundPipeline>(module, "Pipeline")
      .def(nb::init<const std::string&, nb::handle, const std::string&, bool>())
      .def("describe", &BoundPipeline::describe)
      .def("needs_baseline", &BoundPipeline::needs_baseline)
      .def("get_problem", &BoundPipeline::get_problem)
      .def("diagnose", &BoundPipeline::diagnose, ReleaseGil())
      .def("add_to_baseline", &BoundPipeline::add_to_baseline, ReleaseGil())
      .def("take_baseline", &BoundPipeline::take_baseline, ReleaseGil())
      .def("discard_gathered", &BoundPipeline::discard_gathered)
      .def("set_baseline", &BoundPipeline::set_baseline, ReleaseGil())
      .def("process", &BoundPipeline::process);
}

}  // namespace eit::python
