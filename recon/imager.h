#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "recon/estimators/image_estimator.h"
#include "recon/estimators/spheroids/spheroid_estimator.h"
#include "recon/preprocess/preprocessor.h"

namespace eit {

/// Runs the preprocessor and the estimators against one baseline. Bad electrodes' measurements get no weight. Untrusted
/// frequencies are imaged apart, by `linear`, since the other estimators fit all frequencies together.
class Imager {
 public:
  /// See Preprocessor. `frequencies_hz` are those that are compared. With `device_failure`, see
  /// make_failover_estimator().
  Imager(const EstimatorDescriptor& descriptor, const Preprocessor::Setup& setup,
         const std::vector<double>& frequencies_hz, const Baseline& baseline, Eigen::Index sample_column,
         std::string* device_failure = nullptr);

  /// `trusted` is by image; if none is, all count as trusted. Costs little unless something has changed. A change of
  /// electrodes keeps the warm state, and one of frequencies does not.
  void select_measurements(const Exclusions& exclusions, std::vector<bool> trusted);

  /// Nothing if the frame set or the reference has no signal. See Pipeline::image for the last two.
  std::optional<ImageSet> reconstruct(const FrameSet& frame, const std::function<bool()>& has_more_time,
                                      const std::stop_token& stop);

  /// Of the estimator that images the trusted frequencies, and of the spheroids.
  [[nodiscard]] std::vector<float> save_state();
  /// Ignores one that is damaged, or was made with other settings or frequencies.
  void load_state(std::span<const float> state);

 private:
  struct Group {
    const EstimatorDescriptor* descriptor;
    std::vector<Eigen::Index> columns;
    std::unique_ptr<ImageProblem> problem;
    std::unique_ptr<ImageEstimator> estimator;
  };

  void create_groups();
  SpheroidEstimate estimate_spheroids(PreprocessedFrame& frame);
  /// The imaged part of the group's columns, as the real part, multiplied by `scale`.
  [[nodiscard]] PreprocessedFrame select_columns(const PreprocessedFrame& frame, const Group& group,
                                                 double scale) const;
  [[nodiscard]] std::string describe_state() const;

  const EstimatorDescriptor& descriptor_;
  const Sensor& sensor_;
  const Imaging& imaging_;
  const MeasurementTable& table_;
  std::string* device_failure_;
  Preprocessor preprocessor_;
  std::optional<SpheroidEstimator> spheroid_estimator_;
  bool has_spheroid_state_ = false;
  std::vector<bool> trusted_;
  std::vector<Group> groups_;  ///< The trusted images, and then any others.
};

}  // namespace eit
