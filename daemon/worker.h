#pragma once

#include <atomic>
#include <optional>
#include <stop_token>
#include <string>

#include "daemon/build_backlog.h"
#include "daemon/drift.h"
#include "daemon/fit_events.h"
#include "daemon/ring.h"
#include "daemon/well_context.h"
#include "recon/analysis/tracker.h"
#include "recon/pipeline.h"

namespace eit {

/// Takes one well's frame sets from its ring: for the baseline when one is wanted, and otherwise to be imaged and
/// handed on. One thread at a time may call, except as noted.
class Worker {
 public:
  /// Throws InputError if the settings or the device cannot serve.
  Worker(WellContext& well, Layout layout, int well_count);

  /// Never waits. Any thread may call, at any time.
  void add_frame_set(Acquired frame_set);

  /// Until `set_model_built`, turns do not use the pipeline, so that another thread can build its model.
  Pipeline& get_pipeline() { return pipeline_; }
  void set_model_built();
  [[nodiscard]] bool has_model() const { return has_model_; }

  /// Once the experiment is open: follows the plan, and processes the next frame set, if there is one. `thread_share`
  /// is the fraction of one thread's time that is this well's. Returns true if more frame sets are waiting.
  bool run_turn(double thread_share, const std::stop_token& stop);

  /// After the last turn: keeps the warm state, and counts what is left as skipped.
  void finish();

 private:
  enum class Task { kGather, kImage, kWait };

  std::optional<Ring<Acquired>::Taken> take_frame_set(std::size_t max_behind);
  void process_backlog(const BuildBacklog& backlog, const std::stop_token& stop);
  /// Begins a new epoch if the plan has one.
  void follow_plan();
  void process_frame_set(const Acquired& acquired, const std::stop_token& stop);
  void begin_epoch(const WellExperiment::Plan& plan);
  void begin_gathering();
  void gather_baseline(const Acquired& acquired);
  void report_refusal(const std::string& reason);
  void announce_baseline(const Acquired& last);
  void report_health();
  void image(const Acquired& acquired, const std::stop_token& stop);
  void report_fit(const ImageSet& images, const Acquired& acquired);
  std::vector<RegionTrend> measure_regions(const ImageSet& images);
  void keep_warm_state();

  WellContext& well_;
  Layout layout_;
  Ring<Acquired> ring_;
  Pipeline pipeline_;
  std::atomic<bool> has_model_ = false;
  std::optional<BuildBacklog> backlog_;  ///< Until the first turn with a model.
  std::size_t max_behind_;
  double thread_share_ = 1;
  std::optional<std::uint64_t> epoch_;
  Task task_ = Task::kWait;

  int gathered_ = 0;
  int rejected_count_ = 0;  ///< In a row.
  Drift drift_;
  bool refusal_reported_ = false;

  wire::Image header_;
  Health reported_;
  Clock::time_point reported_at_;
  FitEvents fit_events_;
  std::vector<Region> regions_;
  std::optional<TrendTracker> tracker_;

  bool learned_ = false;  ///< Since the warm state was last kept.
  Clock::time_point began_;
  Clock::time_point kept_at_;
};

}  // namespace eit
