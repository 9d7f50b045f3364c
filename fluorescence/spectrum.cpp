#include "fluorescence/spectrum.h"

#include <algorithm>

#include "recon/math/random_generator.h"
#include "recon/math/svd.h"
#include "recon/nn/redn/products.h"

namespace eit::fluorescence {
namespace {

constexpr int kModes = 512;
constexpr int kSpareModes = 96;
constexpr double kWeakestMode = 1e-5;

/// Of each size, or 0 for 0. Those far below the largest hold only noise, and are not lifted all the way.
Eigen::VectorXf inverses(const Eigen::VectorXf& sizes) {
  return (sizes.array() > 0).select(sizes.cwiseMax(1e-4F * sizes.maxCoeff()).cwiseInverse(), 0);
}

}  // namespace

RowMatrix Spectrum::modes(const RowMatrix& light) const { return redn::product_transposed(light, left); }

Spectrum spectrum_of(const System& system, bool lift_depth) {
  Eigen::RowVectorXf sums = Eigen::RowVectorXf::Zero(system.light.cols());
  for (const auto& row : system.light.rowwise()) sums += row.cwiseAbs();
  const Eigen::VectorXf weights = inverses(sums.transpose());
  RowMatrix scaled = system.light * weights.asDiagonal();
  const Eigen::VectorXf lifts = inverses(scaled.rowwise().norm()).cwiseSqrt();
  const Eigen::VectorXf spread = lift_depth ? lifts : lifts.cwiseSign();
  scaled.array().colwise() *= spread.array();

  // What random volumes look like spans the leading modes, at a small share of a whole decomposition's cost.
  RandomGenerator random(RandomGenerator::Use::kWeights, 0);
  RowMatrix probes(kModes + kSpareModes, scaled.rows());
  std::generate_n(probes.data(), probes.size(), [&] { return random.draw_normal(); });
  const RowMatrix range =
      compute_truncated_svd(redn::product(probes, scaled).cast<double>(), kModes + kSpareModes, 1e-6)
          .right.cast<float>();
  const SingularVectors svd =
      compute_truncated_svd(redn::product_transposed(range, scaled).cast<double>(), kModes, kWeakestMode);
  const RowMatrix turn = (svd.left * svd.values.cwiseInverse().asDiagonal()).transpose().cast<float>();
  return {.left = redn::product(turn, range) * weights.asDiagonal(),
          .values = (svd.values / svd.values[0]).transpose().cast<float>(),
          .right = svd.right.cast<float>(),
          .spread = spread.transpose()};
}

}  // namespace eit::fluorescence
