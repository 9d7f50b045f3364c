#include "recon/forward/forward_operator.h"

#include <format>
#include <optional>

#include "protocol/util/error.h"
#include "recon/forward/cache.h"
#include "recon/forward/contact.h"
#include "recon/forward/pixel_model.h"
#include "recon/forward/resample.h"
#include "recon/forward/resolutions.h"
#include "recon/math/median.h"

namespace eit {

/// solve() is `model`'s prediction plus `correction`, which is linear. In a disc the model needs none. In a well it is
/// coarse, and the correction gives it the fine mesh's value and slope. A user's own matrix has no model.
struct ForwardOperator::State {
  std::optional<PixelModel> model;
  std::optional<Linearisation> correction;
  double contact = kTypicalContact;
  Linearisation linear;

  void build_disc(const Sensor& sensor, const MeasurementTable& table, Grid grid, std::span<const double> sample) {
    model.emplace(sensor, kDiscResolution, table, grid);
    contact = fit_contact(sample, [&](double trial) { return model->uniform(trial); });
    linear = model->linearise(contact);
  }

  void build_well(const Sensor& sensor, const MeasurementTable& table, Grid grid, const ByteCache* cache) {
    const MatrixList fine =
        load_or_build(cache, std::format("jacobian {} {}", grid.size, make_cache_key(sensor, table)), [&] {
          const auto [uniform, sensitivity] = PixelModel(sensor, kFineWellResolution, table, grid).linearise(contact);
          return MatrixList{uniform.cast<float>(), sensitivity};
        });
    linear = {fine[0].cast<double>(), fine[1]};
    model.emplace(sensor, kCoarseWellResolution, table, grid);
    correction = model->linearise(contact);
    correction->uniform = linear.uniform - correction->uniform;
    correction->sensitivity = linear.sensitivity - correction->sensitivity;
  }
};

ForwardOperator::ForwardOperator(const Sensor& sensor, const MeasurementTable& table, Grid grid,
                                 std::span<const double> sample, const ByteCache* cache)
    : state_(std::make_unique<State>()) {
  if (!sensor.sensitivity_file.empty() && !sensor.own_sensitivity) {
    throw InputError(std::format("sensor.sensitivity_file names {}, which this command does not read: remove the key",
                                 sensor.sensitivity_file));
  }
  if (sensor.shape == Sensor::Shape::kWell) {
    state_->build_well(sensor, table, grid, cache);
  } else {
    state_->build_disc(sensor, table, grid, sample);
  }
  if (sensor.own_sensitivity) {
    RowMatrix& sensitivity = state_->linear.sensitivity;
    sensitivity = resample_own_sensitivity(sensor, table, grid, sensitivity.rowwise().sum());
    state_->model.reset();
    state_->correction.reset();
  }
}

ForwardOperator::~ForwardOperator() = default;

const Eigen::VectorXd& ForwardOperator::uniform() const { return state_->linear.uniform; }

const RowMatrix& ForwardOperator::sensitivity() const { return state_->linear.sensitivity; }

Eigen::VectorXd ForwardOperator::solve(std::span<const float> conductivity) const {
  const State& s = *state_;
  const Eigen::Map<const Eigen::VectorXf> pixels(conductivity.data(), std::ssize(conductivity));
  const auto apply = [](const Linearisation& linear, const Eigen::VectorXf& change) -> Eigen::VectorXd {
    return linear.uniform + (linear.sensitivity * change).cast<double>();
  };
  if (!s.model) return apply(s.linear, pixels.array() - 1);
  const Eigen::VectorXf change = pixels.unaryExpr([](float value) -> float { return polarisation(value); });
  Eigen::VectorXd values = s.model->solve(change, s.contact);
  if (s.correction) values += apply(*s.correction, change);
  return values;
}

Eigen::VectorXd measurement_weights(const Eigen::VectorXd& uniform) {
  const double typical = median(uniform.cwiseAbs());
  return (typical * typical + (0.75 * uniform.array()).square()).rsqrt();
}

}  // namespace eit
