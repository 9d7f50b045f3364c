#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <numbers>

#include "fluorescence/cylinder.h"

namespace eit::fluorescence {
namespace {

using Eigen::Vector3d;
using std::numbers::pi;

constexpr double kRadius = Cylinder::kRadiusMm, kHeight = Cylinder::kHeightMm;

/// The exact Green's function of the finite cylinder with its Robin boundary, by separation of variables: cosines up
/// the axis, and modified Bessel functions across it. It converges quickly where the points differ in radius.
double exact_fluence(const Optics& optics, const Vector3d& a, const Vector3d& b) {
  const double diffusion = optics.diffusion_mm(), length = 2 * optics.mismatch * diffusion;
  const double inner = std::min(a.head<2>().norm(), b.head<2>().norm());
  const double outer = std::max(a.head<2>().norm(), b.head<2>().norm());
  const double angle = std::atan2(a.y(), a.x()) - std::atan2(b.y(), b.x());
  double sum = 0;
  for (int n = 0; n < 40; ++n) {
    double wave = (n + 0.5) * pi / kHeight;
    for (int i = 0; i < 50; ++i) wave = (n * pi + 2 * std::atan(1 / (wave * length))) / kHeight;
    const auto upright = [&](double z) { return std::cos(wave * z + n * pi / 2); };
    const double norm = kHeight / 2 + (n % 2 == 0 ? 1 : -1) * std::sin(wave * kHeight) / (2 * wave);
    const double k = std::sqrt(wave * wave + optics.absorption_per_mm / diffusion), x = k * kRadius;
    for (int m = 0; m < 40; ++m) {
      const double i_wall = std::cyl_bessel_i(m, x), k_wall = std::cyl_bessel_k(m, x);
      const double reflected = (k_wall + length * k * (m / x * k_wall - std::cyl_bessel_k(m + 1, x))) /
                               (i_wall + length * k * (m / x * i_wall + std::cyl_bessel_i(m + 1, x)));
      const double across = std::cyl_bessel_i(m, k * inner) *
                            (std::cyl_bessel_k(m, k * outer) - reflected * std::cyl_bessel_i(m, k * outer));
      sum += (m == 0 ? 1 : 2) * std::cos(m * angle) * across * upright(a.z()) * upright(b.z()) / norm;
    }
  }
  return sum / (2 * pi * diffusion);
}

Vector3d at(double radius, double degrees, double z) {
  return {radius * std::cos(degrees * pi / 180), radius * std::sin(degrees * pi / 180), z};
}

TEST_CASE("the fluence matches the exact solution, and more closely on a finer mesh") {
  const Optics optics = GENERATE(Optics{}, Optics{0.002, 0.6, 1});
  const Vector3d source = at(8.2, 20, 1.3);
  const auto worst_error = [&](double element_mm) {
    const Diffusion model(kRadius, kHeight, optics, element_mm);
    const Eigen::MatrixXd field = model.fields({source});
    double worst = 0;
    for (const Vector3d& point :
         {at(15, 200, 0), at(15, 93, -6.5), at(15, 31, 3), at(1, 0, 7.5), at(4, 250, -2), at(12, 310, -7.5)}) {
      worst = std::max(worst, std::abs(model.at(field, point)[0] / exact_fluence(optics, source, point) - 1));
    }
    return worst;
  };
  const double coarse = worst_error(2), fine = worst_error(Cylinder::kCoarseMm);
  CAPTURE(coarse, fine);
  CHECK(fine < 0.015);
  CHECK(fine < coarse / 2);
}

TEST_CASE("the cylinder's measurements are the exact excitation times the exact emission") {
  const Optics optics;
  const Vector3d dye = at(7.3, 64, -2.1);
  const Eigen::RowVectorXf light = Cylinder(optics, Cylinder::kCoarseMm).light_from(dye);
  for (const auto [view, row, column] : {std::array{0, 0, 0}, {3, 7, 20}, {11, 4, 10}, {17, 2, 6}, {23, 5, 15}}) {
    const Vector3d source = at(kRadius - optics.free_path_mm(), 15 * view, 0);
    const Vector3d detector = at(kRadius, 15 * view + 180 + 7.5 * (column - 10), 1.875 * (row - 3.5));
    const double exact =
        exact_fluence(optics, source, dye) * exact_fluence(optics, dye, detector) / (2 * optics.mismatch);
    CHECK(std::abs(light[(view * 8 + row) * 21 + column] / exact - 1) < 0.03);
  }
}

TEST_CASE("a phantom's light is that of its voxels through W") {
  const Cylinder cylinder(Optics{}, 1.5);
  const System system = cylinder.system();
  const Phantom phantom{{{-4, 2, 1}, 3, 5, 1}, {{6, -5, -2}, 4, 3, 0.7}};
  Eigen::RowVectorXf through = Eigen::RowVectorXf::Zero(Cylinder::kMeasurements);
  double dye = 0;
  for (const auto& [voxel, yield] : fill(phantom, system.volume)) {
    through += yield * system.light.row(voxel);
    dye += yield * std::pow(system.volume.voxel_mm, 3);
  }
  CHECK(std::abs(dye / (pi * (1.5 * 1.5 * 5 + 2 * 2 * 3 * 0.7)) - 1) < 0.04);
  CHECK((cylinder.measure(phantom) - through).norm() < 0.04 * through.norm());
}

}  // namespace
}  // namespace eit::fluorescence
