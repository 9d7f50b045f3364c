#pragma once

#include <functional>
#include <vector>

#include "fluorescence/volume.h"
#include "recon/math/random_generator.h"

namespace eit::fluorescence {

/// An upright cylinder of dye.
struct Target {
  Eigen::Vector3d centre;
  double diameter_mm;
  double height_mm;
  double yield;
};

using Phantom = std::vector<Target>;

struct Filled {
  int voxel;
  float yield;  ///< The mean over the voxel.
};

/// The voxels that each target reaches into.
std::vector<Filled> fill(const Phantom& phantom, const Volume& volume);

/// Phantoms with their measurements.
struct Cases {
  RowMatrix light;  ///< [case, measurement]
  RowMatrix truth;  ///< [case, voxel]
};

struct PhantomOptions {
  /// Targets are 5/6 to 5/3 of this across, and 1 to 7/3 of it high. They lie 1/3 of it from the surface, and 2/3
  /// apart.
  double target_mm = 3;
  /// The standard deviation of each measurement, as a share of its value.
  double noise = 0.05;
  /// The paper's two equal targets, 1 across, 5/3 high and 5/3 apart, and not one to three of any size.
  bool pairs = false;
};

/// Makes random phantoms in a system's body. The system must outlive this. Any thread may call.
class Phantoms {
 public:
  using Measure = std::function<Eigen::RowVectorXf(const Phantom&)>;

  /// Measures them through W, unless it is given another way.
  Phantoms(const System& system, const PhantomOptions& options, Measure measure = {});

  /// The same arguments give the same cases. Among pairs the first is the paper's, about the centre, if that fits.
  /// Throws InputError if the body has no room for a target.
  [[nodiscard]] Cases make(int count, RandomGenerator::Use use, int seed, int step = 0) const;

 private:
  [[nodiscard]] Phantom draw(RandomGenerator& random, bool centred) const;
  [[nodiscard]] bool fits(const Phantom& phantom) const;

  const System& system_;
  PhantomOptions options_;
  Measure measure_;
  Eigen::VectorXf seen_;  ///< By voxel; 0 outside the body.
  std::vector<int> body_;
};

}  // namespace eit::fluorescence
