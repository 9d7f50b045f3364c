#include "recon/nn/redn/learner.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "recon/math/random_generator.h"
#include "recon/nn/torch_module.h"
#include "tests/recon/devices.h"

namespace eit::redn {
namespace {

/// A small box is to be found from its noisy, inverted picture.
Batch boxes(const Design& design, RandomGenerator::Use use, int step) {
  RandomGenerator random(use, 1, step);
  Batch batch{RowMatrix(kBatchSize, design.voxels()), RowMatrix::Zero(kBatchSize, design.voxels())};
  for (int example = 0; example < kBatchSize; ++example) {
    const int top = random.draw_index(design.rows - 5), left = random.draw_index(design.columns - 5);
    for (int voxel = 0; voxel < design.voxels(); ++voxel) {
      const int row = voxel / design.columns % design.rows - top, column = voxel % design.columns - left;
      batch.targets(example, voxel) = row >= 0 && row < 6 && column >= 0 && column < 6 ? 1 : 0;
      batch.inputs(example, voxel) = 0.5F * random.draw_normal() - 2 * batch.targets(example, voxel);
    }
  }
  return batch;
}

void train_until(Model& model, int step, Device device) {
  const auto learner = load_torch_module().make_learner(model, device, 0.025);
  while (learner->steps_done() < step)
    learner->step(boxes(model.design, RandomGenerator::Use::kTraining, learner->steps_done()));
  learner->store();
}

TEST_CASE("each architecture learns, in 2D and 3D, on sides that do not halve evenly") {
  for (const Device device : usable_devices()) {
    for (const auto& [design, most] : {std::pair{Design{1, 16, 20, 1, 8, Architecture::kMapRedn, 0}, 0.15},
                                       {Design{3, 13, 16, 1, 8, Architecture::kMapRedn, 1}, 0.15},
                                       {Design{1, 16, 16, 1, 8, Architecture::kUNet, 1}, 0.15},
                                       {Design{1, 16, 16, 1, 8, Architecture::kPlain, 1}, 0.5}}) {
      Model model{.design = design, .steps = 80};
      train_until(model, model.steps, device);
      const Batch unseen = boxes(design, RandomGenerator::Use::kTest, 0);
      const RowMatrix found = load_torch_module().make_predictor(model, device)->predict(unseen.inputs);
      CAPTURE(design.depth, design.columns, name_of(design.architecture));
      CHECK((found - unseen.targets).squaredNorm() / unseen.targets.squaredNorm() < most);
      CHECK((found - load_torch_module().make_predictor(model, Device::kCpu)->predict(unseen.inputs)).norm() <
            0.01 * found.norm());
      CHECK((found.minCoeff() == 0) == (design.non_negative == 1));
    }
  }
}

TEST_CASE("training in slices ends with the same bits") {
  const Design design = GENERATE(Design{4, 16, 16, 1, 4}, Design{20, 8, 20, 1, 4}, Design{1, 32, 32, 1, 16});
  for (const Device device : usable_devices()) {
    Model whole{.design = design, .steps = 8}, sliced = whole;
    train_until(whole, 8, device);
    for (const int step : {1, 5, 8}) train_until(sliced, step, device);
    CHECK(whole.finished());
    CHECK((whole.weights - sliced.weights).cwiseAbs().maxCoeff() == 0);
  }
}

}  // namespace
}  // namespace eit::redn
