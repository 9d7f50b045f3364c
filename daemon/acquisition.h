#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "daemon/acquired.h"
#include "daemon/instrument_log.h"
#include "daemon/outage_detector.h"
#include "daemon/watchdog.h"
#include "daemon/well_session.h"
#include "drivers/instrument.h"

namespace eit {

/// One instrument, and the wells that it serves.
struct InstrumentWells {
  Source source;                          ///< With a channel offset for each well.
  std::vector<std::size_t> well_indices;  ///< In the same order.
};

/// `wells` are as split_by_well() gives them.
std::vector<InstrumentWells> group_by_instrument(const std::vector<Settings>& wells);

/// Runs one instrument as the experiment's plan says, and retries a missing or lost link for ever. One thread at a time
/// may call.
class Acquisition {
 public:
  /// Each takes a well's index, and must not wait.
  struct Sinks {
    std::function<void(std::size_t, Acquired)> add_frame_set;
    std::function<void(std::size_t, AcquiredBurst)> add_burst;
  };

  Acquisition(const InstrumentWells& instrument, WellSessions& sessions, Watchdog& watchdog,
              const std::stop_token& stop);

  /// The header of the frame sets to come. Nothing if that cannot be known yet; ask again.
  std::optional<wire::Raw> describe();

  /// After `describe`, and until the stop; leaves the instrument stopped. Throws InputError if the instrument cannot
  /// serve the settings, unless it has already served them in this run, or the daemon has other instruments.
  void run(Sinks sinks);

 private:
  using Plan = WellExperiment::Plan;

  struct WellInput {
    WellSession* session;
    OutageDetector outage_detector;
    std::vector<std::vector<std::complex<float>>> burst;
    Clock::time_point last_measured;  ///< By the unit's clock.
  };

  /// Its epoch changes with that of any well.
  [[nodiscard]] Plan combine_plans() const;
  void run_connection();
  void follow_plan(const Plan& plan);
  void announce_connection();
  void end_burst_if_over();
  /// If so, it schedules the next.
  bool is_burst_due(const TimeLapse& time_lapse);
  void start_measuring(int burst_frames);
  void stop_measuring();
  void set_current_on(bool is_on);
  void process_arrivals(Arrivals arrivals);
  void submit_frame_set(WellInput& well, std::vector<std::complex<float>> volts);
  void submit_burst(WellInput& well);
  /// Counts a frame set, and reports the outage that it ends, if any.
  void count_arrival(WellInput& well, bool is_whole, Clock::time_point now);
  void report_problem(const std::string& text);
  void feed_watchdog();

  Source source_;
  std::vector<WellInput> wells_;
  OutletGroup outlets_;
  Watchdog& watchdog_;
  std::stop_token stop_;
  std::unique_ptr<Instrument> instrument_;
  InstrumentLog instrument_log_;
  Sinks sinks_;
  wire::Raw header_;
  std::optional<Plan> outage_plan_;  ///< Unlike `plan_`, it outlasts a connection.
  bool is_refusal_fatal_;
  std::set<std::string> reported_;  ///< Since the last connection, so that retries do not flood the log.

  // Of this connection.
  Connection connection_;
  std::optional<Plan> plan_;
  bool running_ = false;
  std::string damage_;

  // Of bursts.
  int burst_frames_ = 0;  ///< As last started.
  std::optional<Clock::time_point> last_arrival_;
  Clock::time_point next_burst_;
  std::uint64_t samples_ = 0;
  int baseline_burst_count_ = 0;
};

}  // namespace eit
