#include "fluorescence/cylinder.h"

#include <numbers>

#include "recon/math/parallel.h"

namespace eit::fluorescence {
namespace {

/// The directions that sources and detectors lie in.
constexpr int kDirections = 2 * Cylinder::kViews;

/// A beam acts as a point source one free path inside.
std::vector<Eigen::Vector3d> detectors_and_source(const Optics& optics) {
  std::vector<Eigen::Vector3d> points;
  points.reserve(Cylinder::kRows + 1);
  for (int row = 0; row < Cylinder::kRows; ++row) {
    points.emplace_back(Cylinder::kRadiusMm, 0, Cylinder::kHeightMm * ((row + 0.5) / Cylinder::kRows - 0.5));
  }
  points.emplace_back(Cylinder::kRadiusMm - optics.free_path_mm(), 0, 0);
  return points;
}

}  // namespace

Cylinder::Cylinder(const Optics& optics, double element_mm)
    : optics_(optics),
      diffusion_(kRadiusMm, kHeightMm, optics, element_mm),
      fields_(diffusion_.fields(detectors_and_source(optics))) {}

/// By reciprocity, the emission that reaches a detector from a point is the detector's own field there. By symmetry,
/// every direction has the fields of +x, turned.
Eigen::RowVectorXf Cylinder::light_from(const Eigen::Vector3d& point) const {
  Eigen::Matrix<double, kRows + 1, kDirections> fields;
  for (int direction = 0; direction < kDirections; ++direction) {
    const double angle = 2 * std::numbers::pi * direction / kDirections, c = std::cos(angle), s = std::sin(angle);
    fields.col(direction) =
        diffusion_.at(fields_, {c * point.x() + s * point.y(), c * point.y() - s * point.x(), point.z()});
  }
  Eigen::RowVectorXf light(kMeasurements);
  for (int view = 0; view < kViews; ++view) {
    const double emitted = fields(kRows, 2 * view) / (2 * optics_.mismatch);
    for (int column = 0; column < kColumns; ++column) {
      const int direction = (2 * view + kDirections / 2 + column - kColumns / 2) % kDirections;
      for (int row = 0; row < kRows; ++row) {
        light[(view * kRows + row) * kColumns + column] = static_cast<float>(emitted * fields(row, direction));
      }
    }
  }
  return light;
}

Eigen::RowVectorXf Cylinder::measure(const Phantom& phantom) const {
  const Volume fine{2 * volume().sides, volume().voxel_mm / 2};
  Eigen::RowVectorXf light = Eigen::RowVectorXf::Zero(kMeasurements);
  for (const auto& [voxel, yield] : fill(phantom, fine)) light += yield * light_from(fine.centre(voxel));
  return light * std::pow(fine.voxel_mm, 3);
}

System Cylinder::system() const {
  const Volume box = volume();
  System system{box, RowMatrix::Zero(box.voxels(), kMeasurements)};
  parallel_for(box.voxels(), [&](int voxel) {
    const Eigen::Vector3d centre = box.centre(voxel);
    if (centre.head<2>().norm() <= kRadiusMm) system.light.row(voxel) = light_from(centre) * std::pow(box.voxel_mm, 3);
  });
  return system;
}

}  // namespace eit::fluorescence
