#include "fluorescence/learned.h"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/util/error.h"
#include "recon/math/median.h"
#include "recon/nn/redn/products.h"

namespace eit::fluorescence {
namespace {

constexpr std::array kPenalties{1e-5F, 1e-3F};
constexpr int kImages = kPenalties.size();

}  // namespace

BackProjection::BackProjection(Spectrum spectrum, const Phantoms& phantoms)
    : spectrum_(std::move(spectrum)), gains_(RowMatrix::Ones(1, kImages + 1)) {
  const Cases cases = phantoms.make(32, RandomGenerator::Use::kTuning, 0);
  const auto [inputs, units] = (*this)(cases.light);
  const Eigen::Index voxels = cases.truth.cols();
  for (int i = 0; i < kImages; ++i) gains_(i) = 1 / std::sqrt(inputs.middleCols(i * voxels, voxels).cwiseAbs2().mean());
  gains_(kImages) = static_cast<float>(median(cases.truth.rowwise().maxCoeff().cwiseQuotient(units)));
}

BackProjection::BackProjection(const redn::Model& model) {
  const std::vector<RowMatrix>& tables = model.tables;
  const auto shaped = [&](int index, Eigen::Index rows, Eigen::Index columns) {
    return tables[index].rows() == rows && tables[index].cols() == columns;
  };
  if (tables.size() != 5 || !shaped(1, 1, tables[0].rows()) || !shaped(2, tables[0].rows(), model.design.voxels()) ||
      !shaped(3, 1, model.design.voxels()) || !shaped(4, 1, kImages + 1)) {
    throw InputError("the model's back-projection does not fit its network. Train a new model.");
  }
  spectrum_ = {tables[0], tables[1], tables[2], tables[3]};
  gains_ = tables[4];
}

redn::Design BackProjection::design(const Volume& volume) {
  return {.depth = volume.sides.z(),
          .rows = volume.sides.y(),
          .columns = volume.sides.x(),
          .inputs = kImages + 1,
          .non_negative = 1};
}

std::vector<RowMatrix> BackProjection::tables() const {
  return {spectrum_.left, spectrum_.values, spectrum_.right, spectrum_.spread, gains_};
}

BackProjection::Result BackProjection::operator()(const RowMatrix& light) const {
  const RowMatrix modes = spectrum_.modes(light);
  const Eigen::Index cases = light.rows(), voxels = spectrum_.right.cols();
  RowMatrix filtered(kImages * cases, modes.cols());
  for (int i = 0; i < kImages; ++i)
    filtered.middleRows(i * cases, cases) = modes * spectrum_.kept(kPenalties[i]).asDiagonal();
  const RowMatrix images = redn::product(filtered, spectrum_.right);

  const Eigen::RowVectorXf spread = spectrum_.spread / spectrum_.spread.maxCoeff();
  const Eigen::RowVectorXf depth = (spread.array() > 0).select(1 + spread.array(), 0);
  Result result{RowMatrix(cases, (kImages + 1) * voxels), Eigen::VectorXf(cases)};
  for (Eigen::Index row = 0; row < cases; ++row) {
    const float size = images.row(row).cwiseProduct(spread).eval().stableNorm();
    for (int i = 0; i < kImages; ++i) {
      result.inputs.row(row).segment(i * voxels, voxels) =
          images.row(i * cases + row).cwiseProduct(spread) * (size > 0 ? gains_(i) / size : 0);
    }
    result.inputs.row(row).tail(voxels) = depth;
    result.units[row] = gains_(kImages) * size * spectrum_.spread.maxCoeff();
  }
  return result;
}

redn::Examples examples(const BackProjection& first_layer, const Phantoms& phantoms, int seed) {
  // Several steps share one back-projection, whose cost is mostly to read its matrices.
  constexpr Eigen::Index kMaxBlockVoxels = 1 << 17, kMaxBlockSteps = 8;
  const auto block_steps = static_cast<int>(
      std::clamp<Eigen::Index>(kMaxBlockVoxels / first_layer.spectrum().spread.size(), 1, kMaxBlockSteps));
  return [&first_layer, &phantoms, seed, block_steps, block_index = -1, block = redn::Batch()](int step) mutable {
    if (std::exchange(block_index, step / block_steps) != step / block_steps) {
      const Cases cases =
          phantoms.make(block_steps * redn::kBatchSize, RandomGenerator::Use::kTraining, seed, block_index);
      auto [inputs, units] = first_layer(cases.light);
      block = {std::move(inputs), units.cwiseInverse().asDiagonal() * cases.truth};
    }
    const int first = step % block_steps * redn::kBatchSize;
    return redn::Batch{block.inputs.middleRows(first, redn::kBatchSize),
                       block.targets.middleRows(first, redn::kBatchSize)};
  };
}

RowMatrix Learned::operator()(const RowMatrix& light) const {
  const RowMatrix& spread = first_layer_.spectrum().spread;
  RowMatrix volumes(light.rows(), spread.cols());
  for (Eigen::Index row = 0; row < light.rows(); ++row) {
    const auto [inputs, units] = first_layer_(light.row(row));
    volumes.row(row) = (spread.array() > 0).select(predictor_->predict(inputs) * units[0], 0);
  }
  return volumes;
}

}  // namespace eit::fluorescence
