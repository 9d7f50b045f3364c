#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "protocol/types/baseline.h"
#include "protocol/types/imaging.h"
#include "recon/preprocess/channel_gains.h"
#include "recon/preprocess/geometry_fit.h"
#include "recon/preprocess/noise_model.h"
#include "recon/preprocess/reference.h"
#include "recon/preprocess/well_statistics.h"

namespace eit {

/// Calibrates frame sets, compares them with their reference, and keeps the noise model of the measurements in use.
/// One thread at a time may call.
class Preprocessor {
 public:
  struct Options {
    /// PreprocessedFrame::noise_limit: this level, which is 50 dB, is always plausible,
    double plausible_noise = 0.003;
    /// and so is this many times what the reference implies for one frame set.
    double reference_noise_factor = 3;
  };

  struct Setup {
    const Inspector& inspector;
    const Sensor& sensor;
    const Imaging& imaging;
    const WellStatistics* well;  ///< Null for a disc.
    /// The frequencies to compare, as indices of the layout's, and in frequency difference their reference.
    std::vector<Eigen::Index> columns;
    std::optional<Eigen::Index> reference_column;
    Exclusions baseline_exclusions;
  };

  /// What `setup` refers to must outlive this. `baseline` is the reference in time difference, and otherwise just a
  /// first frame set; a disc's contact impedance is fitted to its column `sample_column`.
  Preprocessor(Setup setup, const Baseline& baseline, Eigen::Index sample_column);

  /// `trusted` is by compared frequency. Returns true if the noise model was rebuilt, which is only after a change.
  bool select_measurements(const Exclusions& exclusions, const std::vector<bool>& trusted);

  /// Nothing if a frequency of the frame set or of its reference has no signal. See fit_liquid() for `object_change`.
  std::optional<PreprocessedFrame> process(const FrameSet& frame, const Eigen::MatrixXcd& object_change);

  /// For a well: fits the geometry and the medium of the frame set last processed again. `object_change`, which may be
  /// empty, is what objects add to PreprocessedFrame::change; it would pass for another depth.
  void fit_liquid(PreprocessedFrame& frame, const Eigen::MatrixXcd& object_change);

  /// Puts the effect of the fitted geometry back into the frame set last processed.
  void restore_geometry_change(PreprocessedFrame& frame) {
    set_geometry_change(frame, Eigen::VectorXd::Zero(frame.change.rows()));
  }

  /// The next frame set does not follow the previous one.
  void mark_discontinuity() { gains_.forget_previous(); }

  [[nodiscard]] const ForwardOperator& get_forward_operator() const {
    return setup_.well ? setup_.well->forward : *disc_;
  }
  /// Valid until select_measurements() returns true.
  [[nodiscard]] const NoiseModel& get_noise_model() const { return *noise_model_; }

 private:
  void set_reference(const Eigen::MatrixXcd& values, const std::vector<int>& rows);
  [[nodiscard]] Eigen::VectorXd estimate_reference_noise(const DataSubspace& subspace) const;
  [[nodiscard]] Eigen::SparseMatrix<double> choose_whitening() const;
  [[nodiscard]] Eigen::MatrixXd collect_free_patterns() const;
  [[nodiscard]] Eigen::MatrixXd fit_reference_geometry(const DataSubspace& subspace);
  void set_geometry_change(PreprocessedFrame& frame, const Eigen::VectorXd& change);

  Setup setup_;
  Options options_;
  int baseline_frame_count_;
  std::optional<ForwardOperator> disc_;
  ChannelGains gains_;
  std::optional<Reference> reference_;

  std::vector<int> rows_;
  std::vector<bool> trusted_;
  std::optional<NoiseModel> noise_model_;
  Eigen::VectorXd reference_noise_;  ///< By frequency.
  /// The highest trusted frequency, at which contacts and cell layers matter least.
  Eigen::Index geometry_column_ = 0;
  std::optional<GeometryReference> geometry_reference_;
  Eigen::VectorXd geometry_change_;   ///< What has been taken out of the last frame set's change.
  Eigen::VectorXcd geometry_values_;  ///< Of the last frame set, normalised.
};

}  // namespace eit
