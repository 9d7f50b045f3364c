#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "recon/estimators/spheroids/object_search.h"
#include "recon/estimators/spheroids/spheroid_tracker.h"
#include "recon/estimators/state_archive.h"
#include "recon/forward/well_model.h"
#include "recon/preprocess/preprocessed_frame.h"

namespace eit {

struct SpheroidEstimate {
  std::vector<Spheroid> spheroids;
  std::vector<Sphere> spheres;  ///< Those to draw.
  Eigen::MatrixXcd explained;   ///< [measurement, frequency]: the part of the change that `spheres` cause.
  double drift_scale = 1;
  double misfit = 0;  ///< The reduced chi-square of the whitened residual.
};

/// Measures the compact objects in a well, frame set by frame set; ObjectFit states the objective. Frame sets are
/// averaged for as long as they agree within their noise. One thread at a time may call.
class SpheroidEstimator {
 public:
  struct Options {
    int max_averaged_count = 32;
    double averaging_time_s = 2;  ///< No culture changes in so short a time.
    /// A frame set that differs from the average by this many standard deviations starts a new one.
    double change_sds = 4.5;
    double min_fit_interval_s = 0.045;  ///< See defer_fit().
    double max_fit_interval_s = 0.45;
    /// A clear change is this many times the size that starts a new average. The noise of each frame set's
    /// geometry fit alone reaches 6.
    double refit_innovation = 8;
    double rejection_decay = 0.995;       ///< Of ObjectSet::rejected_decrease, with each frame set.
    double irregular_drift_scale = 0.25;  ///< For the images, while there is an irregular object.
    double geometry_step = 0.005;         ///< The fields are recomputed in such steps of WellGeometry.
    double row_scale_threshold = 0.2;     ///< See Reference::Options::min_fraction.
  };

  /// The arguments must outlive this, but for `frequencies_hz`.
  SpheroidEstimator(const Sensor& sensor, const MeasurementTable& table, const WellModel& model,
                    std::vector<double> frequencies_hz);

  /// Called before the first frame set and after each change. `noise_model` must stay valid until the next call.
  void set_noise_model(const NoiseModel& noise_model);

  SpheroidEstimate estimate(const PreprocessedFrame& frame);

  /// Against a deadline, a fit is due after `max_fit_interval_s`; or after `min_fit_interval_s`, if a frame set has
  /// clearly changed. If none is due, this averages the frame set and returns the last estimate;
  /// otherwise it does nothing.
  std::optional<SpheroidEstimate> defer_fit(const PreprocessedFrame& frame);

  /// Undoes the last estimate(), so that its frame set can be estimated again.
  void revert() { state_ = previous_state_; }

  /// [measurement, frequency]: the change that all objects caused in the last frame set; empty before the first.
  [[nodiscard]] Eigen::MatrixXcd get_object_change() const { return join_parts(state_.signal); }

  void save_state(StateWriter& writer) const { writer(state_); }
  void load_state(StateReader& reader) { reader(state_); }

 private:
  struct State {
    TrackList tracks;
    Eigen::MatrixXd average;  ///< As from split_parts().
    Eigen::MatrixXd signal;   ///< The same, of the objects alone.
    int averaged_count = 0;
    bool needs_fit = false;  ///< A frame set since the last fit has exceeded `refit_innovation`. Not stored.
    double rejected_decrease = 0;
    std::int64_t acquired_ns = 0;  ///< Not stored, so that a restart begins a new average.
    double noise = 0;              ///< Of the last frame set.

    static void serialize(auto& self, auto& archive) {
      archive(self.tracks, self.average, self.signal, self.averaged_count, self.noise, self.rejected_decrease);
    }
  };

  /// How far `frame` is from the average, where 1 is `change_sds`. `noise` is that of `frame`.
  [[nodiscard]] double measure_innovation(const PreprocessedFrame& frame, double noise) const;
  /// The state with `frame` in its average, or as the start of a new one.
  [[nodiscard]] State add_to_average(const PreprocessedFrame& frame) const;
  [[nodiscard]] ObjectFit::Model get_fit_model(const FieldTable& fields) const;
  [[nodiscard]] Eigen::VectorXd compute_row_scales(const Eigen::VectorXd& level, WellGeometry geometry) const;
  [[nodiscard]] ObjectSet find_objects(const ObjectFit& fit, bool has_changed) const;

  Options options_;
  const Sensor& sensor_;
  const MeasurementTable& table_;
  const WellModel& model_;
  std::vector<double> frequencies_hz_;
  const NoiseModel* noise_ = nullptr;
  std::optional<SpectrumPrior> spectrum_;
  std::optional<ObjectSearch> search_;
  std::optional<FieldTable> fields_;
  WellGeometry fields_geometry_;
  State state_;
  State previous_state_;
  std::optional<SpheroidEstimate> last_estimate_;
  std::int64_t last_fit_ns_ = 0;
};

}  // namespace eit
