#pragma once

#include <memory>
#include <random>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/image_set.h"
#include "protocol/types/sensor.h"
#include "recon/forward/scene.h"

namespace eit {

/// Measures scenes with the nonlinear forward model, on a finer mesh than ForwardOperator's. Any thread may call.
class Simulator {
 public:
  /// Of a well's mesh. With kMedium, a scene with imperfections takes about 0.5 s in place of 4 s.
  enum class MeshDensity { kFine, kMedium };

  /// `contact` is the contact impedance times the medium's conductivity, in electrode widths. The layout's table
  /// is in channels, which the sensor's channel map wires to electrodes; channels beyond the electrodes read 0.
  Simulator(const Sensor& sensor, const Layout& layout, double current_a, double contact = 0.1,
            MeshDensity density = MeshDensity::kFine);
  ~Simulator();

  /// Free of noise. The drive is symmetric: single-ended values are relative to the mean of the driven electrodes.
  [[nodiscard]] FrameSet measure(const Scene& scene) const;

  /// Adds white noise to every value, `snr_db` below the median four-electrode measurement of the medium alone.
  void add_noise(FrameSet& frame, double snr_db, std::mt19937& random) const;

  /// The scene's true images, laid out as ImageSet::pixels.
  [[nodiscard]] std::vector<float> truth(const Scene& scene, Grid grid) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
