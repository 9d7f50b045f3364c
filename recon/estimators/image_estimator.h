#pragma once

#include <Eigen/Core>
#include <memory>
#include <string_view>
#include <vector>

#include "protocol/types/imaging.h"
#include "recon/estimators/state_archive.h"
#include "recon/forward/forward_operator.h"
#include "recon/preprocess/noise_model.h"
#include "recon/preprocess/preprocessed_frame.h"

namespace eit {

/// What stays the same from one frame set to the next. Outlives the estimator.
struct ImageProblem {
  const ForwardOperator& model;
  const MeasurementTable& table;
  Sensor sensor;
  Imaging imaging;
  int frequency_count;

  [[nodiscard]] Grid grid() const { return {imaging.grid}; }
};

struct SolverSummary {
  int iterations = 0;
  double residual = 0;     ///< See ImageSet.
  double misfit = 0;       ///< The reduced chi-square of the whitened residual.
  bool restarted = false;  ///< The warm state had diverged.
};

struct ImageEstimate {
  Eigen::MatrixXf change;         ///< [pixel, frequency]: sigma / sigma_medium - 1.
  Eigen::VectorXf medium_offset;  ///< By frequency: the d of PreprocessedFrame::change.
  SolverSummary summary;
  std::vector<float> attention;  ///< See ImageSet.
  std::vector<float> scales;
};

/// Images the real part of PreprocessedFrame::change: prepare(), any number of step(), then finish(). A scheduler may
/// interleave the steps of several estimators.
class ImageEstimator {
 public:
  /// With kFixed, step() does a number of iterations that depends on the data alone, so that results repeat. With
  /// kDeadline it goes on while the fit improves, and never waits for another thread.
  enum class Schedule { kFixed, kDeadline };

  virtual ~ImageEstimator() = default;

  /// Called before the first frame set and after each change. `noise_model` must stay valid until the next call.
  virtual void set_noise_model(const NoiseModel& noise_model) = 0;

  virtual void prepare(const PreprocessedFrame& frame, Schedule schedule) = 0;
  /// One iteration. False, without one, if none is left to do.
  virtual bool step() { return false; }
  virtual ImageEstimate finish() = 0;

  /// Writes nothing if there is no warm state.
  virtual void save_state(StateWriter& /*writer*/) {}
  /// After set_noise_model(), from what an estimator of the same problem wrote.
  virtual void load_state(StateReader& /*reader*/) {}
};

/// What an image estimator can do. Nothing compares the names of methods.
struct EstimatorDescriptor {
  std::string_view name;
  std::unique_ptr<ImageEstimator> (*make)(const ImageProblem&);
  /// Throws InputError if the settings cannot serve; may be null. The table is of four-electrode measurements.
  void (*validate)(const Sensor&, const MeasurementTable&, const Imaging&) = nullptr;
  bool uses_gpu = false;
  /// Its result is good after any number of steps. Otherwise only a stop request interrupts it.
  bool is_anytime = false;
  /// It runs on the fused executor, which on a GPU combines the iterations of wells that run on different threads.
  bool batches_wells = false;
  /// A published recipe, run as published: slow, linear in the change, and with no estimate of the medium.
  bool is_published_recipe = false;
  /// Fits only what the spheroids leave unexplained; they are then drawn into its images.
  bool builds_on_spheroids = false;
  /// The frame sets to run before a part of a recording, so that it resembles a whole run.
  int lead_in_count = 0;
};

template <typename Estimator>
std::unique_ptr<ImageEstimator> make_estimator(const ImageProblem& problem) {
  return std::make_unique<Estimator>(problem);
}

extern const EstimatorDescriptor kLiveEstimator;
extern const EstimatorDescriptor kLinearEstimator;
extern const EstimatorDescriptor kAdmmMmvEstimator;
/// These need LibTorch.
extern const EstimatorDescriptor kPaperEstimator;
extern const EstimatorDescriptor kDeepEitEstimator;
extern const EstimatorDescriptor kDirectEstimator;
extern const EstimatorDescriptor kGuidedLiveEstimator;  ///< `live`, guided by the network of Imaging::model_file.

}  // namespace eit
