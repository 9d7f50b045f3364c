#pragma once

#include <Eigen/Core>
#include <map>
#include <optional>
#include <vector>

#include "protocol/types/baseline.h"
#include "recon/preprocess/health/inspector.h"

namespace eit {

/// Averages frame sets, so that a fault in some of them leaves no trace. A short bends the other electrodes'
/// measurements too, so whole frame sets are left out: the mean is of those with the fewest bad electrodes, and
/// then without a noisy drive. A value is NaN in the mean only if it is in all of those.
class BaselineGatherer {
 public:
  /// The inspector must outlive this.
  explicit BaselineGatherer(const Inspector& inspector) : inspector_(inspector) {}

  /// An unusable frame set is not added.
  Findings add(const FrameSet& frame);

  /// Of the frame sets added since the last call, if there are any.
  std::optional<Baseline> take();

  /// By value: the sample variance of the frame sets that the last `take` averaged. NaN if there was only one.
  [[nodiscard]] const Eigen::VectorXd& get_variance() const { return variance_; }

 private:
  struct Group {
    Eigen::ArrayXcd sum;
    Eigen::ArrayXd counts;  ///< Of the frame sets in which each value is present.
    bool has_noisy_drive = false;
    Faults faults;
    int frames = 0;
    Eigen::ArrayXd sum_of_squares;
  };

  void add_to_group(const FrameSet& frame, const Findings& findings);

  const Inspector& inspector_;
  std::map<std::vector<bool>, Group> groups_;  ///< By which electrodes are bad, and whether a drive is noisy.
  std::optional<FrameSet> previous_;
  Findings previous_findings_;
  Eigen::VectorXd variance_;
};

}  // namespace eit
