#include "recon/estimators/spheroids/draw_spheres.h"

#include <algorithm>
#include <cmath>

#include "recon/forward/polarisation.h"

namespace eit {

void draw_spheres(const std::vector<Sphere>& spheres, const Sensor& sensor, const Imaging& imaging,
                  Eigen::MatrixXf& change) {
  constexpr int kSamplesPerRadius = 24;
  constexpr double kInsulator = -1.5;
  const double pixel_mm = sensor.diameter_mm / imaging.grid;
  const auto get_index = [&](double mm) {
    return std::clamp(static_cast<int>(std::floor(mm / pixel_mm + imaging.grid / 2.0)), 0, imaging.grid - 1);
  };
  for (const Sphere& sphere : spheres) {
    Eigen::RowVectorXf contrast(change.cols());
    for (Eigen::Index f = 0; f < change.cols(); ++f) {
      const std::complex<double> polarization = sphere.moment_mm3[f] / compute_sphere_volume(sphere.radius_mm);
      const std::complex<double> value =
          change_of(std::complex(std::clamp(polarization.real(), kInsulator, 0.0), polarization.imag()), 3);
      contrast[f] = static_cast<float>(imaging.part == Part::kReal ? value.real() : value.imag());
    }
    // Each sample's column of tissue goes to the pixel that it stands on.
    const double step_mm = sphere.radius_mm / kSamplesPerRadius;
    Eigen::MatrixXf fractions = Eigen::MatrixXf::Zero(imaging.grid, imaging.grid);
    for (int i = -kSamplesPerRadius; i < kSamplesPerRadius; ++i) {
      for (int j = -kSamplesPerRadius; j < kSamplesPerRadius; ++j) {
        const Eigen::Vector2d offset = step_mm * Eigen::Vector2d(i + 0.5, j + 0.5), point = sphere.center_mm + offset;
        const double chord_mm =
            2 * std::sqrt(std::max(0.0, sphere.radius_mm * sphere.radius_mm - offset.squaredNorm()));
        fractions(get_index(point.x()), get_index(-point.y())) +=
            static_cast<float>(std::min(chord_mm / sensor.layer_mm, 1.0) * std::pow(step_mm / pixel_mm, 2));
      }
    }
    change += fractions.cwiseMin(1).reshaped() * contrast;
  }
  if (imaging.part == Part::kReal) change = change.cwiseMax(-1 + 1.0F / 19);
}

}  // namespace eit
