#pragma once

#include <Eigen/Core>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"
#include "recon/preprocess/health/exclusions.h"

namespace eit {

/// What each electrode's own readings show, without a model. `volts` is one frequency of the reported table. Any
/// thread may call.
class Channels {
 public:
  using Volts = Eigen::Ref<const Eigen::VectorXcf>;

  /// `wired` is the reported table, in electrodes. The missing rows and noisy drives of `exclusions` are not used.
  Channels(const MeasurementTable& wired, int electrodes, const Exclusions& exclusions);

  /// The electrodes that read the same against ground, whatever the drive.
  [[nodiscard]] std::vector<int> stuck(const Volts& volts) const;

  /// The good electrodes that read as much against ground under another pair's drive as under their own. The medium
  /// cannot do that, so both readings are at the end of the range.
  [[nodiscard]] std::vector<int> clipped(const Volts& volts, const Faults& faults) const;

  /// True if several of an electrode's readings share the largest size. Symmetry can do that too, so it only tells
  /// the kind of a fault.
  [[nodiscard]] bool flat_topped(const Volts& volts, int electrode) const;

  /// For an electrode between two bad ones, which has no good check or drive: true if its readings against ground are
  /// often outside those of the nearest good electrodes. Each channel's gain may be off by `gain_tolerance`.
  [[nodiscard]] bool is_outside_neighbours(const Volts& volts, int electrode, const Faults& faults,
                                           double gain_tolerance) const;

 private:
  struct Reading {
    int row;
    int drive;
  };

  struct Channel {
    std::vector<Reading> idle;  ///< Against ground, under other electrodes' drives.
    std::vector<int> driven;    ///< Rows against ground, under its own.
    std::vector<int> differential;
  };

  std::vector<Channel> channels_;
  std::vector<std::pair<int, int>> drives_;
};

}  // namespace eit
