#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "recon/estimators/image_estimator.h"
#include "recon/forward/realistic_well.h"
#include "recon/forward/tissue.h"
#include "recon/pipeline.h"
#include "tests/recon/forward/support.h"

namespace eit::test {

inline const Sensor kSmallWell{.diameter_mm = 10,
                               .electrode_width_mm = 0.5,
                               .shape = Sensor::Shape::kWell,
                               .electrode_ring_mm = 8,
                               .electrode_length_mm = 1};

/// A contact angle of 58 degrees, and 2.5 times the usual film and offsets.
inline const RealisticWell::Options kSevereWell{
    .min_contact_angle_deg = 58, .max_contact_angle_deg = 58, .electrode_offset_sd_mm = 0.05, .film_mm = 0.1};

/// A realistic well at 10 to 80 kHz, and a default pipeline whose baseline is 8 frame sets of it at 0 hours.
class WellRig {
 public:
  struct Setup {
    Sensor sensor = kWell;
    int seed = 1;
    RealisticWell::Options well;
    double depth = 1;  ///< Scales the depth beyond the well's own deviation.
    double snr_db = 80;
  };

  explicit WellRig(const Setup& setup)
      : setup_(setup),
        well_(setup.sensor, layout_.frequencies_hz.size(), setup.seed, setup.well),
        simulator_(setup.sensor, layout_, 1e-4, 0.005, Simulator::MeshDensity::kMedium),
        random_(setup.seed),
        pipeline_(make_pipeline()) {
    const FrameSet empty = simulate(get_scene(0));
    for (int index = 0; index < 8; ++index) pipeline_->add_to_baseline(add_noise(empty));
    pipeline_->take_baseline();
  }

  [[nodiscard]] std::unique_ptr<Pipeline> make_pipeline() const {
    return std::make_unique<Pipeline>(kLiveEstimator, setup_.sensor, layout_, Imaging{}, get_shared_cache());
  }

  Pipeline& get_pipeline() { return *pipeline_; }
  /// Forgets the frame sets so far.
  void restart() { pipeline_->set_baseline(Baseline(pipeline_->baseline())); }

  [[nodiscard]] Inclusion make_sphere(double x_mm, double y_mm, double diameter_mm, const Tissue& tissue = {}) const {
    const Sensor& sensor = setup_.sensor;
    const double radius = sensor.radii(diameter_mm / 2);
    Inclusion sphere{Inclusion::Shape::kSphere, sensor.radii(x_mm), sensor.radii(y_mm), radius, radius};
    sphere.set_admittivity(tissue.compute_spectrum(layout_.frequencies_hz));
    return sphere;
  }

  [[nodiscard]] Scene get_scene(double hours, std::vector<Inclusion> inclusions = {}) const {
    Scene scene = well_.get_scene(hours);
    scene.depth *= setup_.depth;
    scene.inclusions = std::move(inclusions);
    return scene;
  }

  [[nodiscard]] FrameSet simulate(const Scene& scene) const { return simulator_.measure(scene); }

  FrameSet add_noise(FrameSet frame, double snr_db) {
    simulator_.add_noise(frame, snr_db, random_);
    return frame;
  }
  FrameSet add_noise(FrameSet frame) { return add_noise(std::move(frame), setup_.snr_db); }

  /// With fresh noise. `has_deadline` allows one iteration, as a busy daemon does.
  ImageSet image(const FrameSet& exact, bool has_deadline = false) {
    return pipeline_->image(add_noise(exact), has_deadline ? MoreTime([] { return false; }) : MoreTime()).value();
  }
  ImageSet image(const Scene& scene) { return image(simulate(scene)); }

  /// The first frequency's pixels times their area, in mm^2.
  [[nodiscard]] double sum_contrast(const std::vector<float>& pixels, bool as_magnitudes = false) const {
    double sum = 0;
    for (int pixel = 0; pixel < 64 * 64; ++pixel) sum += as_magnitudes ? std::abs(pixels[pixel]) : pixels[pixel];
    return sum * std::pow(setup_.sensor.diameter_mm / 64, 2);
  }
  [[nodiscard]] double sum_true_contrast(const Scene& scene) const { return sum_contrast(simulator_.truth(scene, {})); }

 private:
  Setup setup_;
  Layout layout_{single_ended_table(16, 0), {1e4, 2e4, 4e4, 8e4}};
  RealisticWell well_;
  Simulator simulator_;
  std::mt19937 random_;
  std::unique_ptr<Pipeline> pipeline_;
};

inline double measure_distance(const Spheroid& spheroid, double x_mm, double y_mm) {
  return std::hypot(spheroid.x_mm - x_mm, spheroid.y_mm - y_mm);
}

}  // namespace eit::test
