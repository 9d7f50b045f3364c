#pragma once

#include <functional>

#include "protocol/types/imaging.h"
#include "recon/nn/redn/model.h"

namespace eit::redn {

/// The examples in one step of training.
inline constexpr int kBatchSize = 16;

/// Both are scaled so that their peaks are near 1.
struct Batch {
  RowMatrix inputs;   ///< [example, input * voxel]
  RowMatrix targets;  ///< [example, voxel]
};

/// The same step always gets the same examples.
using Examples = std::function<Batch(int step)>;

/// Trains a model on from where it stands. With the same device and number of threads, a run that is stored and resumed
/// ends with the same bits as one that is not. A device here is never kAuto.
class Learner {
 public:
  virtual ~Learner() = default;

  /// Does the next step. Returns the batch's mean squared error, relative to its targets, before that step.
  virtual double step(const Batch& batch) = 0;

  /// Brings the model up to date.
  virtual void store() = 0;

  [[nodiscard]] virtual int steps_done() const = 0;
};

/// Runs a model's network, on one core or a GPU. One thread at a time may call.
class Predictor {
 public:
  virtual ~Predictor() = default;

  /// From [example, input * voxel] to [example, voxel].
  [[nodiscard]] virtual RowMatrix predict(const RowMatrix& inputs) const = 0;
};

}  // namespace eit::redn
