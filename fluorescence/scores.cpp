#include "fluorescence/scores.h"

#include <algorithm>
#include <format>
#include <vector>

#include "protocol/util/error.h"

namespace eit::fluorescence {
namespace {

using Voxels = std::vector<int>;

Eigen::Vector3d centroid(const Eigen::ArrayXf& values, const Voxels& voxels, const Volume& volume) {
  const float peak = values(voxels).maxCoeff();
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  double total = 0;
  for (const int voxel : voxels) {
    if (peak > 0 && values[voxel] < peak / 2) continue;
    const double weight = peak > 0 ? values[voxel] : 1;
    sum += weight * volume.centre(voxel);
    total += weight;
  }
  return sum / total;
}

std::vector<Eigen::Vector3d> target_centres(const Eigen::ArrayXf& truth, const Volume& volume) {
  Eigen::Array<bool, Eigen::Dynamic, 1> left = truth > truth.maxCoeff() / 4;
  std::vector<Eigen::Vector3d> centres;
  for (int seed = 0; seed < left.size(); ++seed) {
    if (!left[seed]) continue;
    left[seed] = false;
    Voxels piece{seed};
    for (std::size_t next = 0; next < piece.size(); ++next) {
      for (int side = 0; side < 6; ++side) {
        Eigen::Array3i place = volume.place(piece[next]);
        place[side / 2] += side % 2 * 2 - 1;
        if (!volume.holds(place) || !left[volume.voxel(place)]) continue;
        left[piece.emplace_back(volume.voxel(place))] = false;
      }
    }
    centres.push_back(centroid(truth, piece, volume));
  }
  return centres;
}

double position_error(const Eigen::ArrayXf& found, const Eigen::ArrayXf& truth, const Volume& volume) {
  const std::vector<Eigen::Vector3d> centres = target_centres(truth, volume);
  std::vector<Voxels> regions(centres.size());
  for (int voxel = 0; voxel < volume.voxels(); ++voxel) {
    const Eigen::Vector3d point = volume.centre(voxel);
    const auto distance = [&](const Eigen::Vector3d& centre) { return (centre - point).squaredNorm(); };
    regions[std::ranges::min_element(centres, {}, distance) - centres.begin()].push_back(voxel);
  }
  std::erase_if(regions, [](const Voxels& region) { return region.empty(); });
  double sum = 0;
  for (const Voxels& region : regions)
    sum += (centroid(found, region, volume) - centroid(truth, region, volume)).norm();
  return sum / static_cast<double>(regions.size());
}

}  // namespace

double nmse(const RowMatrix& found, const RowMatrix& truth) {
  const auto energies = [](const auto& rows) -> Eigen::ArrayXd {
    return rows.template cast<double>().rowwise().squaredNorm();
  };
  return (energies(found - truth) / energies(truth)).mean();
}

Scores score(const RowMatrix& found, const RowMatrix& truth, const Volume& volume) {
  Scores mean{.nmse = nmse(found, truth)};
  const auto cases = static_cast<double>(truth.rows());
  for (Eigen::Index row = 0; row < truth.rows(); ++row) {
    const Eigen::ArrayXf ours = found.row(row).transpose(), real = truth.row(row).transpose();
    if (real.maxCoeff() <= 0) {
      throw InputError(std::format("the truth of case {} has no target to score against. Leave it out.", row + 1));
    }
    const auto in_ours = ours > 0 && ours >= ours.maxCoeff() / 2;
    const auto in_real = real >= real.maxCoeff() / 2;
    mean.position_mm += position_error(ours, real, volume) / cases;
    mean.dice += 2.0 * (in_ours && in_real).count() / (in_ours.count() + in_real.count()) / cases;
  }
  return mean;
}

}  // namespace eit::fluorescence
