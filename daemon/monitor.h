#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/experiment/phase.h"
#include "daemon/time.h"
#include "protocol/wire/wire.h"

namespace eit {

/// Hears from every stage, and works out one well's status: the counters, the gauges, and why no images come.
/// Any thread may call. It reads no clock of its own.
class Monitor {
 public:
  using Counter = std::uint64_t wire::Counters::*;

  explicit Monitor(Clock::time_point now) : started_(now) {}

  void count(Counter counter, std::uint64_t by = 1);

  // From acquisition.
  void connected(std::string instrument);
  void disconnected(std::string reason);
  /// From now on a frame set should come every `period`.
  void expect(Seconds period, Clock::time_point now);
  /// Until the next `expect`, silence is not a stall.
  void suspend_stall_detection();
  /// Why the source sends nothing, if that is no fault; otherwise empty.
  void set_idle(std::string reason, Clock::time_point now);
  void set_current_on(bool on);
  /// `damage` may say what was wrong with one that is not whole.
  void acquired(bool whole, Clock::time_point now, const std::string& damage = {});

  // From the worker.
  void ready(std::string method, std::string device, std::vector<double> frequencies_hz,
             bool measures_spheroids = false);
  /// The GPU has failed with this error, and the CPU has taken over.
  void set_device_failure(std::string error);
  /// Of the model build, from 0; 1 ends it.
  void set_model_progress(double fraction);
  /// `misfit` is empty while there is no image set. `reliable` is debounced.
  void set_fit_quality(std::optional<double> misfit, bool reliable);
  /// A baseline of that many frame sets is being gathered; with 0, none is.
  void gathering(int baseline_frames);
  /// No images can come until the user asks for a baseline. `gathering` ends that.
  void needs_baseline(std::string reason);
  void added_to_baseline();
  void baseline_refused(std::string reason);
  void unusable(std::string reason);
  void judged(const Health& health);
  void imaged(Seconds latency, Clock::time_point now);

  void stopped(std::string reason);

  /// As measured; until that is possible, as the instrument reports it.
  [[nodiscard]] Seconds frame_period() const;

  /// The longer of that and what is expected: bursts out of turn shorten the measured one.
  [[nodiscard]] Seconds longest_period() const;

  /// True from a start of the instrument until it has confirmed a stop.
  [[nodiscard]] bool current_on() const;

  /// Of the images; empty until the worker is ready.
  [[nodiscard]] std::vector<double> frequencies_hz() const;

  /// False until the worker is ready.
  [[nodiscard]] bool measures_spheroids() const;

  /// Empty unless the GPU has failed.
  [[nodiscard]] std::string get_device_failure() const;

  /// Without what the experiment, the recorder and the alarms know.
  [[nodiscard]] wire::Status status(Clock::time_point now, WellPhase well_phase = {}) const;

 private:
  [[nodiscard]] Seconds period() const;
  [[nodiscard]] Seconds get_stall_timeout() const;
  [[nodiscard]] std::pair<wire::DaemonState, std::string> compute_state(Clock::time_point now,
                                                                        WellPhase well_phase) const;
  [[nodiscard]] std::pair<wire::DaemonState, std::string> compute_running_state(Clock::time_point now) const;

  mutable std::mutex mutex_;
  Clock::time_point started_;
  wire::Status status_;
  std::optional<std::string> stopped_;

  std::optional<std::string> link_problem_;
  bool connected_ = false;
  bool current_on_ = false;
  bool is_stall_detection_suspended_ = false;
  Clock::time_point expected_since_;
  std::string damage_;
  std::string idle_;
  Seconds reported_period_{1};
  std::deque<Clock::time_point> arrivals_;  ///< The latest, since `expect`.
  Clock::time_point last_whole_;

  std::vector<double> frequencies_hz_;
  bool measures_spheroids_ = false;
  std::string device_failure_;
  std::string needs_baseline_;
  int baseline_frames_ = 0;
  int gathered_ = 0;
  std::string baseline_problem_;
  std::string unusable_;  ///< Why the last frame set was; empty if it was not.
  Clock::time_point last_image_;
  std::deque<double> latencies_ms_;  ///< The latest.
};

}  // namespace eit
