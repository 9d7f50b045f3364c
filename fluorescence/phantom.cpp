#include "fluorescence/phantom.h"

#include <algorithm>
#include <format>
#include <numbers>
#include <utility>

#include "protocol/util/error.h"
#include "recon/math/parallel.h"

namespace eit::fluorescence {
namespace {

Eigen::Vector3d half_sizes(const Target& target) {
  return Eigen::Vector3d(target.diameter_mm, target.diameter_mm, target.height_mm) / 2;
}

/// Visits each place around a target, in the volume or not, with the share of it that the target fills.
void for_each_place(const Target& target, const Volume& volume, const auto& visit) {
  const Eigen::Vector3d half = half_sizes(target);
  const Eigen::Array3i first = volume.place_of(target.centre - half), last = volume.place_of(target.centre + half);
  const auto share = [&](double depth_mm) { return std::clamp(0.5 + depth_mm / volume.voxel_mm, 0.0, 1.0); };
  const Volume around{last - first + 1, volume.voxel_mm};
  for (int i = 0; i < around.voxels(); ++i) {
    const Eigen::Array3i place = first + around.place(i);
    const Eigen::Vector3d offset = volume.centre(place) - target.centre;
    const double filled = share(half.x() - offset.head<2>().norm()) * share(half.z() - std::abs(offset.z()));
    if (filled > 0) visit(place, filled);
  }
}

double gap_mm(const Target& a, const Target& b) {
  const Eigen::Vector3d offset = a.centre - b.centre;
  return std::max(offset.head<2>().norm() - (a.diameter_mm + b.diameter_mm) / 2,
                  std::abs(offset.z()) - (a.height_mm + b.height_mm) / 2);
}

}  // namespace

std::vector<Filled> fill(const Phantom& phantom, const Volume& volume) {
  std::vector<Filled> filled;
  for (const Target& target : phantom) {
    for_each_place(target, volume, [&](const Eigen::Array3i& place, double share) {
      if (volume.holds(place)) filled.push_back({volume.voxel(place), static_cast<float>(share * target.yield)});
    });
  }
  return filled;
}

Phantoms::Phantoms(const System& system, const PhantomOptions& options, Measure measure)
    : system_(system), options_(options), measure_(std::move(measure)), seen_(system.light.cwiseAbs().rowwise().sum()) {
  for (int voxel = 0; voxel < seen_.size(); ++voxel) {
    if (seen_[voxel] > 0) body_.push_back(voxel);
  }
}

bool Phantoms::fits(const Phantom& phantom) const {
  const Volume& volume = system_.volume;
  const double gap = options_.target_mm * 2 / 3;
  bool fits = true;
  for (std::size_t i = 0; i < phantom.size() && fits; ++i) {
    Target grown = phantom[i];
    grown.diameter_mm += gap;
    grown.height_mm += gap;
    if ((grown.centre.cwiseAbs() + half_sizes(grown) - volume.sizes_mm() / 2).maxCoeff() >= 0) return false;
    for_each_place(grown, volume, [&](const Eigen::Array3i& place, double) {
      fits = fits && volume.holds(place) && seen_[volume.voxel(place)] > 0;
    });
    for (std::size_t other = 0; other < i; ++other) fits = fits && gap_mm(phantom[i], phantom[other]) >= gap;
  }
  return fits;
}

Phantom Phantoms::draw(RandomGenerator& random, bool centred) const {
  constexpr int kAttempts = 2000;
  const Volume& volume = system_.volume;
  const double unit = options_.target_mm;
  const auto anywhere = [&]() -> Eigen::Vector3d {
    Eigen::Vector3d point = volume.centre(body_[random.draw_index(static_cast<int>(body_.size()))]);
    for (double& part : point) part += volume.voxel_mm * random.draw_uniform(-0.5, 0.5);
    return point;
  };
  const int count = options_.pairs ? 2 : 1 + random.draw_index(3);
  Phantom phantom;
  for (int attempt = 0; attempt < kAttempts && std::ssize(phantom) < count; ++attempt) {
    Phantom trial = phantom;
    if (options_.pairs) {
      const bool papers = centred && attempt == 0;
      const Eigen::Vector3d middle = papers ? Eigen::Vector3d(0, 0, 0) : anywhere();
      const double angle = papers ? 0 : random.draw_uniform(0, std::numbers::pi);
      const Eigen::Vector3d arm = Eigen::Vector3d(std::cos(angle), std::sin(angle), 0) * unit * 4 / 3;
      trial = {{middle - arm, unit, unit * 5 / 3, 1}, {middle + arm, unit, unit * 5 / 3, 1}};
    } else {
      // A size keeps for a while, or small targets, which fit more often, would be favoured.
      Target& target = trial.emplace_back(Target{anywhere(), unit * random.draw_uniform(5.0 / 6, 5.0 / 3),
                                                 unit * random.draw_uniform(1, 7.0 / 3), random.draw_uniform(0.7, 1)});
      for (int move = 0; move < 20 && !fits(trial); ++move, ++attempt) target.centre = anywhere();
    }
    if (fits(trial)) phantom = std::move(trial);
  }
  if (phantom.empty()) {
    throw InputError(
        std::format("targets of {:g} mm do not fit into the voxels that W sees. Lower --target-mm.", unit));
  }
  return phantom;
}

Cases Phantoms::make(int count, RandomGenerator::Use use, int seed, int step) const {
  Cases cases{RowMatrix::Zero(count, system_.light.cols()), RowMatrix::Zero(count, system_.light.rows())};
  parallel_for(count, [&](int index) {
    RandomGenerator random(use, seed, step, index);
    const Phantom phantom = draw(random, index == 0);
    auto light = cases.light.row(index);
    for (const auto& [voxel, yield] : fill(phantom, system_.volume)) {
      cases.truth(index, voxel) += yield;
      if (!measure_) light += yield * system_.light.row(voxel);
    }
    if (measure_) light = measure_(phantom);
    for (float& value : light) value *= 1 + static_cast<float>(options_.noise) * random.draw_normal();
  });
  return cases;
}

}  // namespace eit::fluorescence
