#include "recon/preprocess/measurement_gains.h"

#include <algorithm>
#include <functional>

#include "recon/forward/electrode_model.h"
#include "recon/math/median.h"
#include "recon/preprocess/reference.h"

namespace eit {

MeasurementGains::MeasurementGains(const Inspector& inspector, const FrameSet& baseline) : factors_(baseline.volts) {
  const Eigen::VectorXd model = measurements(inspector.impedance(), inspector.get_wired_table());
  const double typical_model =
      median(measurements(inspector.impedance(), inspector.four_terminal().table()).cwiseAbs());
  // The gains hide the voltages' true scale, so any within an instrument's range serves.
  constexpr double kTypicalVolts = 1e-3;
  const double scale = kTypicalVolts / typical_model;
  for (Eigen::Index index = 0; index < std::ssize(factors_); ++index) {
    const double expected = model[index % model.size()];
    const bool is_safe =
        std::abs(expected) > Reference::Options{}.min_fraction * typical_model && baseline.volts[index] != 0.0F;
    factors_[index] = is_safe ? static_cast<float>(scale * expected) / baseline.volts[index] : NAN;
  }
}

FrameSet MeasurementGains::apply(FrameSet frame) const {
  if (frame.volts.size() == factors_.size())
    std::ranges::transform(frame.volts, factors_, frame.volts.begin(), std::multiplies{});
  return frame;
}

}  // namespace eit
