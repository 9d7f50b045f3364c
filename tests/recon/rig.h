#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "recon/analysis/scores.h"
#include "recon/forward/simulator.h"
#include "recon/pipeline.h"

namespace eit {

/// A simulated sensor and instrument, for the tests and the benchmark.
class Rig {
 public:
  struct Setup {
    Sensor sensor;
    int frequencies = 4;
    int drive_skip = 0;
    double snr_db = 60;
    double contact = 0.1;
    Imaging imaging;
  };

  explicit Rig(const Setup& setup);

  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// With its baseline taken from the empty sensor.
  std::unique_ptr<Pipeline> pipeline(const Imaging& imaging);
  std::unique_ptr<Pipeline> pipeline() { return pipeline(setup_.imaging); }

  [[nodiscard]] FrameSet exact(const Scene& scene) const { return simulator_.measure(scene); }
  FrameSet noisy(FrameSet frame);
  FrameSet measure(const Scene& scene) { return noisy(exact(scene)); }

  [[nodiscard]] std::vector<float> truth(const Scene& scene) const;
  [[nodiscard]] Scores score(const ImageSet& image, const Scene& scene) const;

  /// A disc whose contrast falls to 0.4 of `contrast` over the frequencies, as that of living cells does.
  [[nodiscard]] Inclusion spheroid(double x, double y, double radius, double contrast) const;

  /// Two to four ellipses, boxes and triangles, apart from each other, each with a spectrum of its own. The largest
  /// contrast is at most `contrast`. With `mixed`, every second one is conductive.
  [[nodiscard]] Scene random_scene(int seed, double contrast = 0.7, bool mixed = false) const;

 private:
  [[nodiscard]] std::vector<double> spectrum(double first, double last) const;

  Setup setup_;
  Layout layout_;
  Simulator simulator_;
  FrameSet empty_;
  std::mt19937 random_{1};
};

}  // namespace eit
