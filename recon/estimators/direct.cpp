#include "recon/estimators/direct.h"

#include <algorithm>
#include <format>
#include <optional>

#include "protocol/util/error.h"
#include "recon/estimators/contrast.h"
#include "recon/estimators/live.h"
#include "recon/estimators/resize.h"
#include "recon/nn/torch_module.h"

namespace eit {
namespace {

/// Of the second, smoother image, which errors of the model hardly reach.
constexpr float kSmoothDamping = 0.06F;

redn::Model load_model(const Sensor& sensor, const MeasurementTable& table, const Imaging& imaging) {
  if (imaging.model_file.empty()) {
    throw InputError(
        "the method direct needs a trained network. Make one with `eitlab train`, and name it in "
        "imaging.model_file.");
  }
  return redn::load_finished(imaging.model_file, DirectNetwork::subject(sensor, table, Grid{imaging.grid}));
}

/// Throws InputError if the model file is missing, damaged, unfinished, or trained for another sensor, pattern or grid.
void validate_model_file(const Sensor& sensor, const MeasurementTable& table, const Imaging& imaging) {
  load_model(sensor, table, imaging);
}

class DirectEstimator final : public ImageEstimator {
 public:
  explicit DirectEstimator(const ImageProblem& problem) : network_(problem), svd_(problem, {}) {}

  void set_noise_model(const NoiseModel& noise_model) override { svd_.set_noise_model(noise_model); }

  void prepare(const PreprocessedFrame& frame, Schedule /*schedule*/) override { data_ = svd_.analyze(frame); }

  ImageEstimate finish() override {
    const Eigen::MatrixXf contrast = network_.contrast(*svd_, data_), cells = halved(contrast);
    const Eigen::MatrixXf residual = data_.objects - svd_->project_cells(cells);
    return {relative_change(contrast), data_.medium_offset, svd_->summarize(data_, residual, residual)};
  }

 private:
  DirectNetwork network_;
  CachedJacobianSvd svd_;
  ModalData data_;
};

std::unique_ptr<ImageEstimator> make_guided_live(const ImageProblem& problem) {
  return std::make_unique<LiveEstimator>(
      problem, [network = std::make_shared<const DirectNetwork>(problem)](
                   const JacobianSvd& svd, const ModalData& data) { return halved(network->contrast(svd, data)); });
}

}  // namespace

const EstimatorDescriptor kDirectEstimator{
    .name = "direct", .make = make_estimator<DirectEstimator>, .validate = validate_model_file, .uses_gpu = true};

const EstimatorDescriptor kGuidedLiveEstimator = [] {
  EstimatorDescriptor descriptor = kLiveEstimator;
  descriptor.make = make_guided_live;
  descriptor.validate = validate_model_file;
  return descriptor;
}();

DirectNetwork::DirectNetwork(const ImageProblem& problem)
    : grid_(problem.grid()),
      inside_(Eigen::VectorXf::Zero(grid_.size * grid_.size)),
      predictor_(load_torch_module().make_predictor(load_model(problem.sensor, problem.table, problem.imaging),
                                                    problem.imaging.device)) {
  inside_(grid_.inside_pixels()).setOnes();
}

Eigen::MatrixXf DirectNetwork::contrast(const JacobianSvd& svd, const ModalData& data) const {
  const Inputs inputs = make_inputs(svd, data, grid_);
  return inside_.asDiagonal() * predictor_->predict(inputs.values).transpose() * inputs.amplitude.asDiagonal();
}

DirectNetwork::Inputs DirectNetwork::make_inputs(const JacobianSvd& svd, const ModalData& data, Grid grid) {
  const Eigen::MatrixXf sharp = doubled(svd.compute_tikhonov_image(data, data.filter_factors));
  const Eigen::MatrixXf smooth =
      doubled(svd.compute_tikhonov_image(data, svd.apply_damping(data.filter_factors, kSmoothDamping)));
  // For noise alone the amplitude is above the image's peak.
  const Eigen::VectorXf amplitude =
      sharp.cwiseAbs().colwise().maxCoeff().transpose().cwiseMax(data.amplitude * (1 - data.presence));
  const int area = grid.size * grid.size;
  const std::vector<int> inside = grid.inside_pixels();
  RowMatrix inputs = RowMatrix::Zero(sharp.cols(), kInputs * area);
  for (Eigen::Index f = 0; f < inputs.rows(); ++f) {
    // Besides the images: how nonlinear they are, how sharp they can be, and where the wall is.
    const float gain = 3 / amplitude[f];
    const float strength = std::min(amplitude[f], 3.0F) / 2;
    const float sharpness = std::log1p(data.filter_factors.col(f).sum()) - 3.5F;
    for (const int pixel : inside) {
      const double x = grid.x(pixel % grid.size), y = grid.y(pixel / grid.size);
      Eigen::Map<Eigen::Vector<float, kInputs>, 0, Eigen::InnerStride<>>(&inputs(f, pixel), Eigen::InnerStride<>(area))
          << gain * sharp(pixel, f),
          gain * smooth(pixel, f), strength, sharpness, static_cast<float>(x * x + y * y);
    }
  }
  return {std::move(inputs), amplitude};
}

std::string DirectNetwork::subject(const Sensor& sensor, const MeasurementTable& table, Grid grid) {
  std::string lines = "use: EIT\n";
  const auto add = [&](std::string_view name, const auto& value) { lines += std::format("{}: {}\n", name, value); };
  const bool well = sensor.shape == Sensor::Shape::kWell;
  add("shape", well ? "well" : "disc");
  add("electrodes", sensor.electrodes);
  add("diameter_mm", sensor.diameter_mm);
  add("electrode_width_mm", sensor.electrode_width_mm);
  add("first_electrode_deg", sensor.first_electrode_deg);
  add("clockwise", sensor.clockwise);
  if (well) {
    add("height_mm", sensor.height_mm);
    add("layer_mm", sensor.layer_mm);
    add("electrodes_on", sensor.floor_electrodes() ? "floor" : "wall");
    add("electrode_length_mm", sensor.electrode_length_mm);
    if (sensor.floor_electrodes()) add("electrode_ring_mm", sensor.electrode_ring_mm);
  }
  add("sensitivity_file", sensor.own_sensitivity ? redn::fingerprint(sensor.own_sensitivity->values) : "none");
  add("grid", grid.size);
  MeasurementTable rows(table.size());
  std::ranges::transform(table, rows.begin(), canonical);
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  add("drive pattern",
      std::format("{} distinct measurements with fingerprint {}", rows.size(), redn::fingerprint(rows)));
  return lines;
}

}  // namespace eit
