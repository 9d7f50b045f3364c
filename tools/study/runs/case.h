#pragma once

#include <random>
#include <string>
#include <vector>

#include "protocol/types/baseline.h"
#include "protocol/types/imaging.h"
#include "recon/forward/simulator.h"

namespace eit {

/// A scene, and how it is measured and imaged.
struct Case {
  std::string name;
  Sensor sensor;
  std::vector<double> frequencies_hz;
  int drive_skip = 0;
  double current_a = 1e-4;
  double contact = 0.1;  ///< See Simulator.
  double snr_db = 60;    ///< See Simulator::add_noise.
  /// All imaged frequencies get the same noise, so that with flat spectra they are one measurement repeated.
  bool same_noise = false;
  Imaging imaging;  ///< Only its mode, reference_hz, grid and baseline_frames count.
  Scene scene;
  Scene baseline_scene;  ///< The empty sensor.
  Simulator::MeshDensity mesh_density = Simulator::MeshDensity::kFine;

  [[nodiscard]] Layout layout() const { return {single_ended_table(sensor.electrodes, drive_skip), frequencies_hz}; }
  [[nodiscard]] bool imaged(std::size_t frequency) const {
    return imaging.mode == Mode::kTimeDifference || frequencies_hz[frequency] != imaging.reference_hz;
  }
  [[nodiscard]] std::vector<double> imaged_hz() const;
};

/// One line with all that bears on a case's measurements and images. Its name does not.
std::string describe(const Case& subject);

/// The MAIP paper's three kinds of case. config/scenes/ holds the same as files.
std::vector<Case> paper_cases();

/// A case's measurements and true images.
class SimulatedCase {
 public:
  explicit SimulatedCase(Case subject);

  /// Of the empty sensor.
  [[nodiscard]] Baseline baseline(double snr_db, std::mt19937& random) const;
  [[nodiscard]] FrameSet frame(double snr_db, std::mt19937& random) const;

  /// Another scene in the case's sensor, free of noise.
  [[nodiscard]] FrameSet measure_scene(const Scene& scene) const;
  [[nodiscard]] FrameSet add_noise(FrameSet frame, double snr_db, std::mt19937& random) const;

  /// Laid out as ImageSet::pixels. In frequency difference, each object's change from the reference frequency.
  [[nodiscard]] std::vector<float> truth() const { return compute_truth(case_.scene); }
  [[nodiscard]] std::vector<float> compute_truth(const Scene& scene) const;

  /// By how much the SNR of the relative voltage changes falls short of the instrument's.
  [[nodiscard]] double change_loss_db() const;

 private:
  Case case_;
  Simulator simulator_;
  FrameSet empty_;
  FrameSet exact_;
};

}  // namespace eit
