#include "tools/study/runs/case.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "recon/forward/four_terminal.h"
#include "recon/math/median.h"

namespace eit {
namespace {

/// Rounded, so that the last bit of a conversion does not tell two cases apart.
std::string listed(std::string_view name, const std::vector<double>& numbers) {
  std::string text(name);
  for (const double number : numbers) text += std::format(" {:.9g}", number);
  return text + "; ";
}

template <typename... Numbers>
std::vector<double> numbers(Numbers... each) {
  return {static_cast<double>(each)...};
}

/// Empty for an ideal sensor, so that the runs stored for such cases keep their keys.
std::string describe_imperfections(std::string_view name, const Scene& scene) {
  const Imperfections& state = scene.imperfections;
  if (scene.depth == 1 && state == Imperfections{}) return {};
  std::string text = listed(name, numbers(scene.depth, state.meniscus, state.capillary_length_mm, state.tilt_x_rad,
                                          state.tilt_y_rad, state.polarization_exponent));
  for (const ElectrodeState& electrode : state.electrodes) {
    text += listed("electrode",
                   numbers(electrode.tangential_offset_mm, electrode.normal_offset_mm, electrode.polarization_mm,
                           electrode.film_mm, electrode.gain.real(), electrode.gain.imag()));
  }
  for (const std::complex<double> gain : state.frequency_gains) text += listed("gain", {gain.real(), gain.imag()});
  return text;
}

std::ptrdiff_t reference_index(const Case& subject) {
  return std::ranges::find(subject.frequencies_hz, subject.imaging.reference_hz) - subject.frequencies_hz.begin();
}

}  // namespace

std::vector<double> Case::imaged_hz() const {
  std::vector<double> result;
  for (std::size_t f = 0; f < frequencies_hz.size(); ++f) {
    if (imaged(f)) result.push_back(frequencies_hz[f]);
  }
  return result;
}

std::string describe(const Case& subject) {
  const Sensor& s = subject.sensor;
  const Imaging& imaging = subject.imaging;
  std::string text =
      listed("sensor",
             numbers(s.shape, s.diameter_mm, s.electrodes, s.electrode_width_mm, s.first_electrode_deg, s.clockwise,
                     s.height_mm, s.layer_mm, s.electrodes_on, s.electrode_ring_mm, s.electrode_length_mm)) +
      listed("channels", {s.channel_map.begin(), s.channel_map.end()}) + listed("hz", subject.frequencies_hz) +
      listed("measured", numbers(subject.drive_skip, subject.current_a, subject.contact, subject.snr_db,
                                 subject.same_noise, subject.scene.medium)) +
      listed("imaged", numbers(imaging.mode, imaging.reference_hz, imaging.grid, imaging.baseline_frames));
  for (const Inclusion& o : subject.scene.inclusions) {
    text += listed("object", numbers(o.shape, o.x, o.y, o.half_width, o.half_height, o.angle_rad)) +
            listed("conductivity", o.conductivity);
    if (!o.susceptance.empty()) text += listed("susceptance", o.susceptance);
  }
  if (subject.mesh_density != Simulator::MeshDensity::kFine) text += listed("mesh", numbers(subject.mesh_density));
  return text + describe_imperfections("baseline", subject.baseline_scene) +
         describe_imperfections("imperfections", subject.scene);
}

SimulatedCase::SimulatedCase(Case subject)
    : case_(std::move(subject)),
      simulator_(case_.sensor, case_.layout(), case_.current_a, case_.contact, case_.mesh_density),
      empty_(simulator_.measure(case_.baseline_scene)),
      exact_(simulator_.measure(case_.scene)) {}

Baseline SimulatedCase::baseline(double snr_db, std::mt19937& random) const {
  Baseline result{empty_, Faults(case_.sensor.electrodes), case_.imaging.baseline_frames};
  simulator_.add_noise(result.mean, snr_db + 10 * std::log10(result.frames), random);
  return result;
}

FrameSet SimulatedCase::frame(double snr_db, std::mt19937& random) const { return add_noise(exact_, snr_db, random); }

FrameSet SimulatedCase::measure_scene(const Scene& scene) const { return simulator_.measure(scene); }

FrameSet SimulatedCase::add_noise(FrameSet frame, double snr_db, std::mt19937& random) const {
  FrameSet noise{.volts = std::vector<std::complex<float>>(frame.volts.size())};
  simulator_.add_noise(noise, snr_db, random);
  const std::size_t rows = noise.volts.size() / case_.frequencies_hz.size(), first_imaged = case_.imaged(0) ? 0 : 1;
  for (std::size_t i = 0; i < noise.volts.size(); ++i) {
    frame.volts[i] += noise.volts[case_.same_noise && case_.imaged(i / rows) ? first_imaged * rows + i % rows : i];
  }
  return frame;
}

std::vector<float> SimulatedCase::compute_truth(const Scene& scene) const {
  const Grid grid{case_.imaging.grid};
  if (case_.imaging.mode == Mode::kTimeDifference) return simulator_.truth(scene, grid);
  const std::ptrdiff_t reference = reference_index(case_), area = grid.size * grid.size;
  Scene ratios = scene;
  for (Inclusion& object : ratios.inclusions) {
    const double base = object.conductivity.at(reference);
    for (double& value : object.conductivity) value /= base;
  }
  std::vector<float> images = simulator_.truth(ratios, grid);
  images.erase(images.begin() + reference * area, images.begin() + (reference + 1) * area);
  return images;
}

double SimulatedCase::change_loss_db() const {
  const FourTerminal four_terminal(case_.sensor, case_.layout().table);
  const auto changes = [&](const FrameSet& measured, const FrameSet& empty) -> Eigen::MatrixXd {
    const Eigen::ArrayXXd values = four_terminal.values(measured).real();
    Eigen::ArrayXXd reference = four_terminal.values(empty).real();
    if (case_.imaging.mode == Mode::kFrequencyDifference) {
      reference = values.col(reference_index(case_)).replicate(1, values.cols());
    }
    // Under skip drive some references are nearly zero.
    return (values - reference) / reference.abs().max(0.2 * median(reference.col(0).abs()));
  };
  constexpr double kProbeDb = 60;
  constexpr int kProbes = 32;
  const Eigen::MatrixXd signal = changes(exact_, empty_);
  std::mt19937 random(0);
  double noise = 0;
  for (int k = 0; k < kProbes; ++k) {
    const FrameSet empty = baseline(kProbeDb, random).mean;
    noise += (changes(frame(kProbeDb, random), empty) - signal).squaredNorm() / kProbes;
  }
  return kProbeDb - 10 * std::log10(signal.squaredNorm() / noise);
}

}  // namespace eit
