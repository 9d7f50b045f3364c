#include "tools/eitlab/relative_changes.h"

#include "recon/forward/forward_operator.h"
#include "recon/forward/four_terminal.h"

namespace eit {

RelativeChanges::RelativeChanges(const Sensor& sensor, const Layout& layout, Grid grid) {
  constexpr double kLargestVolts = 0.1;  // The model has no unit, and the pipeline expects an instrument's range.
  const ForwardOperator model(sensor, FourTerminal(sensor, layout.table).table(), grid);
  const Eigen::VectorXd uniform = model.uniform() * (kLargestVolts / model.uniform().cwiseAbs().maxCoeff());
  for (std::size_t i = 0; i < layout.frequencies_hz.size(); ++i) {
    baseline_.volts.append_range(uniform);
  }
}

void RelativeChanges::to_volts(FrameSet& changes) const {
  for (std::size_t i = 0; i < changes.volts.size(); ++i)
    changes.volts[i] = baseline_.volts.at(i) * (1.0F + changes.volts[i]);
}

}  // namespace eit
