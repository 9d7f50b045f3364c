#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "fluorescence/least_squares.h"
#include "fluorescence/scores.h"

namespace eit::fluorescence {
namespace {

using Catch::Matchers::WithinAbs;

/// Each measurement sees a blurred spot.
System blurring_system(const Volume& volume, int measurements) {
  RandomGenerator random(RandomGenerator::Use::kTest, 5);
  System system{volume, RowMatrix(volume.voxels(), measurements)};
  for (int column = 0; column < measurements; ++column) {
    const Eigen::Vector3d spot = volume.centre(random.draw_index(volume.voxels()));
    const double gain = random.draw_log_uniform(1e-9, 1e-7);
    for (int voxel = 0; voxel < volume.voxels(); ++voxel) {
      system.light(voxel, column) = static_cast<float>(gain * std::exp(-(volume.centre(voxel) - spot).norm() / 2));
    }
  }
  return system;
}

TEST_CASE("scores of boxes that can be counted by hand") {
  const Volume volume{{12, 4, 4}, 0.5};
  RowMatrix truth = RowMatrix::Zero(1, volume.voxels()), found = truth;
  for (const int x : {1, 2, 8, 9}) truth(volume.voxel({x, 1, 1})) = 2;
  for (const int x : {1, 2, 9, 10}) found(volume.voxel({x, 1, 1})) = 1;
  const Scores scores = score(found, truth, volume);
  CHECK_THAT(scores.position_mm, WithinAbs((0 + 0.5) / 2, 1e-9));
  CHECK_THAT(scores.nmse, WithinAbs((3 * 1 + 4 + 1) / 16.0, 1e-9));
  CHECK_THAT(scores.dice, WithinAbs(0.75, 1e-9));

  const Scores blank = score(0 * found, truth, volume);
  CHECK(blank.dice == 0);
  CHECK(blank.nmse == 1);
  CHECK(blank.position_mm > scores.position_mm);
}

TEST_CASE("least squares meets the conditions for a minimum") {
  const Penalty penalty = GENERATE(Penalty::kL2, Penalty::kL1);
  const System system = blurring_system({{12, 12, 10}, 1}, 150);
  const Cases cases = Phantoms(system, {}).make(1, RandomGenerator::Use::kTest, 1);
  const float weight = 1e-3F;
  const Eigen::VectorXd found =
      LeastSquares(system, penalty).solve(cases.light, weight, 5000).row(0).transpose().cast<double>();

  // The scaled system, made anew.
  Eigen::MatrixXd w = system.light.transpose().cast<double>();
  const Eigen::VectorXd sums = w.rowwise().sum();
  w = sums.cwiseInverse().asDiagonal() * w;
  const Eigen::VectorXd norms = w.colwise().norm().array().pow(penalty == Penalty::kL1 ? 0.5 : 0);
  w = w * norms.cwiseInverse().asDiagonal();
  Eigen::VectorXd leading = Eigen::VectorXd::Ones(w.cols());
  for (int i = 0; i < 100; ++i) leading = (w.transpose() * (w * leading)).normalized();
  const double largest = (w * leading).norm();
  w /= largest;
  const Eigen::VectorXd y = cases.light.row(0).transpose().cast<double>().cwiseQuotient(sums) / largest;
  const Eigen::VectorXd x = found.cwiseProduct(norms);

  const Eigen::VectorXd pull = penalty == Penalty::kL2
                                   ? Eigen::VectorXd(weight * x)
                                   : Eigen::VectorXd::Constant(x.size(), weight * (w.transpose() * y).maxCoeff());
  const Eigen::ArrayXd slope = w.transpose() * (w * x - y) + pull;
  CHECK(x.minCoeff() == 0);
  CHECK((x.array() > 0).select(slope.abs(), -slope).maxCoeff() < 0.05 * pull.maxCoeff());
}

TEST_CASE("phantoms stay in the body, repeat by seed, and have the noise asked for") {
  System system = blurring_system({{20, 16, 12}, 1}, 200);
  for (int voxel = 0; voxel < system.volume.voxels(); ++voxel) {
    if (system.volume.centre(voxel).x() > 3) system.light.row(voxel).setZero();
  }
  const Phantoms phantoms(system, {});
  const Cases cases = phantoms.make(30, RandomGenerator::Use::kTest, 1);
  CHECK((cases.light - phantoms.make(30, RandomGenerator::Use::kTest, 1).light).isZero(0));
  CHECK((cases.truth - phantoms.make(30, RandomGenerator::Use::kTraining, 1).truth).norm() > cases.truth.norm());
  CHECK((cases.truth * (system.light.col(0).array() == 0).cast<float>().matrix()).isZero(0));
  CHECK(cases.truth.maxCoeff() <= 1);
  const Eigen::ArrayXXf errors = cases.light.array() / (cases.truth * system.light).array() - 1;
  CHECK_THAT(std::sqrt(errors.square().mean()), WithinAbs(0.05, 0.002));
}

}  // namespace
}  // namespace eit::fluorescence
