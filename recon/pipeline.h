#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "protocol/types/baseline.h"
#include "protocol/types/frame_set.h"
#include "protocol/types/image_set.h"
#include "protocol/types/imaging.h"
#include "protocol/types/sensor.h"
#include "protocol/util/byte_cache.h"
#include "recon/preprocess/health/exclusions.h"

namespace eit {

struct EstimatorDescriptor;

/// Asked after each gradient iteration: is there time for another?
using MoreTime = std::function<bool()>;

/// Frame sets in, image sets out. The daemon and the offline tools both run this. One thread at a time may call it.
class Pipeline {
 public:
  /// Throws InputError if the layout, the settings or the device cannot serve.
  /// `cache` may be null. Device::kAuto chooses for `well_count` such pipelines running at once.
  Pipeline(const Sensor& sensor, const Layout& layout, const Imaging& imaging,
           std::shared_ptr<const ByteCache> cache = nullptr, int well_count = 1);
  /// Runs this estimator, whatever `imaging.method` says; on the CPU unless `imaging.device` is kCuda. It links without
  /// LibTorch.
  Pipeline(const EstimatorDescriptor& estimator, const Sensor& sensor, const Layout& layout, const Imaging& imaging,
           std::shared_ptr<const ByteCache> cache = nullptr);
  ~Pipeline();

  /// Builds a well's forward model and drift statistics, which takes seconds unless they are cached; the first
  /// baseline or image does so otherwise. `report_progress` gets a fraction from 0 to 1, on the calling thread, and is
  /// not called on a cache hit. Returns false if `stop` interrupted the build.
  bool build_model(const std::function<void(double)>& report_progress = {}, const std::stop_token& stop = {});

  /// Takes the built model of `other`, if that has the same sensor, layout and grid, in place of building one. The two
  /// may then run on different threads. Only reads `other`, which may be imaging meanwhile. Returns true if it did so.
  bool share_model(const Pipeline& other);

  /// True if image sets carry spheroids.
  [[nodiscard]] bool measures_spheroids() const;

  /// From now on a NaN leaves out that measurement. Otherwise it makes the frame set unusable, since from an instrument
  /// it means corruption. Each change in which measurements are missing rebuilds the noise model.
  void allow_missing_values();

  /// Adds a frame set to the baseline that is being gathered. False, and no change, if it is unusable (NaN, say).
  bool add_to_baseline(const FrameSet& frame);

  /// Makes the mean of the frame sets added since the last call the baseline. Throws InputError if there are none,
  /// or if they cannot be a baseline (no current flows, say). Frame sets with a fault that the others lack are left
  /// out. An electrode that was bad in them all stays out until the next baseline. Builds the forward model, which
  /// takes a moment, and clears the warm state.
  void take_baseline();

  /// Makes an earlier one the baseline, as if it had just been taken. Throws InputError if it cannot be one.
  void set_baseline(const Baseline& baseline);

  /// Forgets the frame sets added since the last baseline was taken.
  void discard_gathered();

  /// Once there is one.
  [[nodiscard]] const Baseline& baseline() const;

  /// What the method has learned so far; empty if that is nothing.
  [[nodiscard]] std::vector<float> warm_state();

  /// The next frame set goes on from this, if it came from a pipeline like this one. Otherwise, or if it is
  /// damaged, it is ignored. A baseline clears it, so set that first.
  void resume(std::vector<float> warm_state);

  /// True until a time-difference pipeline has a baseline; always false for frequency difference.
  [[nodiscard]] bool needs_baseline() const;

  /// Images a frame set. Without `more_time` a fixed number of iterations runs, so that results repeat. With it, at
  /// least one runs, and more while it returns true and the fit still improves. Returns nothing, and leaves the warm
  /// state as it was, if the frame set is unusable. `paper` always runs its whole recipe, unless `stop` cuts it short.
  std::optional<ImageSet> image(const FrameSet& frame, const MoreTime& more_time = {},
                                const std::stop_token& stop = {});

  /// As of the last frame set or baseline.
  [[nodiscard]] const Health& health() const;

  /// What was left out of the last frame set or baseline.
  [[nodiscard]] const Exclusions& get_exclusions() const;

  /// The likeliest reason why the last image set is unreliable, in sentences. May take seconds.
  [[nodiscard]] std::string diagnose_unreliable() const;

  /// Why the last frame set was unusable, in sentences; empty if it was not.
  [[nodiscard]] const std::string& problem() const;

  /// The frequency of each image: those of the layout, less the reference in frequency difference.
  [[nodiscard]] const std::vector<double>& frequencies_hz() const;

  /// True if one frame set may take minutes.
  [[nodiscard]] bool is_slow() const;

  /// See EstimatorDescriptor.
  [[nodiscard]] std::size_t get_lead_in_count() const;

  /// "cpu" or "cuda".
  [[nodiscard]] std::string device() const;

  /// True if pipelines that run at once, on a thread each, share their launches on the GPU.
  [[nodiscard]] bool is_batched() const;

  /// Before the first frame set or baseline: an error on the GPU is not thrown, and the pipeline goes on with the CPU,
  /// from the last warm_state() or resume().
  void enable_device_failover();

  /// That error's text; empty if there was none.
  [[nodiscard]] std::string get_device_failure() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
