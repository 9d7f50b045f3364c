#include "daemon/daemon.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <list>
#include <ranges>

#include "config/wells_section.h"
#include "daemon/acquisition.h"
#include "daemon/background_stages.h"
#include "daemon/burst/stage.h"
#include "daemon/experiment/resume.h"
#include "daemon/remote/control.h"
#include "daemon/requests.h"
#include "daemon/scheduler.h"
#include "daemon/session_context.h"
#include "daemon/systemd.h"
#include "daemon/web/server.h"
#include "protocol/util/sleep.h"
#include "protocol/util/stop_signal.h"
#include "recon/math/parallel.h"

namespace eit {
namespace {

using namespace std::chrono_literals;

/// Of a raw frame set or an image set; 0 if the source has yet to tell its frequencies.
std::size_t compute_largest_array_bytes(const Settings& settings) {
  const std::size_t listed = settings.source->frequencies_hz.size();
  const std::size_t electrodes = settings.sensor.electrodes;
  const std::size_t grid = settings.imaging.grid;
  return listed * std::max(electrodes * electrodes * sizeof(std::complex<float>), grid * grid * sizeof(float));
}

/// Writes the state and the histories, so that no other stage waits for the disk.
void run_saver(Experiment& experiment, const std::stop_token& stop) {
  while (sleep_until(Clock::now() + 1s, stop)) experiment.save();
}

/// The parts of the daemon, in the order of their construction.
class Daemon {
 public:
  explicit Daemon(const Settings& settings)
      : settings_(settings),
        store_(settings.state_dir),
        publisher_(settings, compute_largest_array_bytes(settings)),
        experiment_(settings, shared_, store_, saver_) {
    load_state(settings, store_, shared_);
    const std::vector<Settings> wells = split_by_well(settings);
    instruments_ = group_by_instrument(wells);
    for (const Settings& well : wells)
      wells_.emplace_back(well, wells_.size(), wells.size(), shared_, store_, publisher_);
  }

  void run() {
    AlarmCommand alarm_command(settings_.alarms.command);
    Reporter reporter(wells_, publisher_, watchdog_, alarm_command);
    const Answer answer = make_answer(settings_, experiment_, wells_, reporter);
    ControlServer control(settings_, answer);
    std::optional<WebServer> web;
    if (settings_.web) web.emplace(settings_, answer);
    {
      std::vector<std::jthread> recorders;
      for (WellSession& well : wells_) {
        recorders.push_back(stages_.start_lasting("recorder", std::bind_front(&Recorder::run, &well.recorder)));
      }
      {
        std::vector<std::jthread> threads;
        threads.push_back(stages_.start("reporter", std::bind_front(&Reporter::run, &reporter)));
        threads.push_back(stages_.start("saver", std::bind_front(run_saver, std::ref(experiment_))));
        threads.push_back(stages_.start("history repair", std::bind_front(run_history_upkeep, std::ref(wells_))));
        threads.push_back(
            stages_.start("verdicts", std::bind_front(run_verdict_updates, std::ref(wells_), std::cref(reporter))));
        threads.push_back(stages_.start("re-imaging", std::bind_front(run_reimaging, std::ref(wells_))));
        threads.push_back(stages_.start("alarm command", std::bind_front(&AlarmCommand::run, &alarm_command)));
        threads.push_back(stages_.start("control socket", std::bind_front(&ControlServer::run, &control)));
        if (web) threads.push_back(stages_.start("web server", std::bind_front(&WebServer::run, &*web)));
        stages_.run("worker", std::bind_front(&Daemon::measure_and_image, this));
      }
      experiment_.close(stages_.reason());
      // All at once, so that a hung disk costs one timeout.
      std::ranges::for_each(recorders, &std::jthread::request_stop);
    }
    for (WellSession& well : wells_) well.monitor.stopped(stages_.reason());
    reporter.publish_status();
    stages_.rethrow();
  }

 private:
  /// The header of each well's frame sets. Only another daemon as the source makes this wait. Nothing after a stop.
  std::optional<std::vector<wire::Raw>> describe_wells(std::list<Acquisition>& acquisitions,
                                                       const std::stop_token& stop) const {
    std::vector<wire::Raw> headers(wells_.size());
    while (!stop.stop_requested()) {
      bool is_complete = true;
      for (const auto& [acquisition, instrument] : std::views::zip(acquisitions, instruments_)) {
        const std::optional<wire::Raw> header = acquisition.describe();
        is_complete = is_complete && header;
        for (const std::size_t index : instrument.well_indices) headers[index] = header.value_or(wire::Raw{});
      }
      if (is_complete) return headers;
      notify_systemd("READY=1");
    }
    return std::nullopt;
  }

  /// Runs the scheduler on this thread, and each instrument's acquisition beside it.
  void measure_and_image(const std::stop_token& stop) {
    std::list<Acquisition> acquisitions;
    for (const InstrumentWells& instrument : instruments_)
      acquisitions.emplace_back(instrument, wells_, watchdog_, stop);
    const auto headers = describe_wells(acquisitions, stop);
    if (!headers) return;
    std::list<SessionContext> contexts;
    std::vector<WellContext*> wells;
    for (WellSession& well : wells_) wells.push_back(&contexts.emplace_back(well, saver_));
    // No current flows, and no experiment begins, until the reconstruction has accepted the settings.
    Scheduler scheduler(wells, {std::from_range, *headers | std::views::transform(wire::layout_of)}, watchdog_);
    for (WellSession& well : wells_) well.experiment.load((*headers)[well.index]);
    experiment_.open();
    notify_systemd("READY=1");
    {
      const auto add_frame_set = std::bind_front(&Scheduler::submit, &scheduler);
      BurstStage bursts(wells_, add_frame_set);
      const std::jthread averaging = stages_.start_lasting("burst stage", std::bind_front(&BurstStage::run, &bursts));
      std::vector<std::jthread> threads;
      for (Acquisition& acquisition : acquisitions) {
        threads.push_back(stages_.start("acquisition", [&](const std::stop_token& /*stop*/) {
          acquisition.run({add_frame_set, std::bind_front(&BurstStage::submit, &bursts)});
        }));
      }
      scheduler.run(stages_);
    }
    scheduler.finish();
  }

  const Settings& settings_;
  Store store_;
  Publisher publisher_;
  SharedState shared_;
  StateSaver saver_{shared_, store_};
  Experiment experiment_;
  std::vector<InstrumentWells> instruments_;
  WellSessions wells_;
  Watchdog watchdog_;
  Stages stages_;
};

}  // namespace

void run_daemon(const Settings& settings) {
  stop_signal();
  // A limit on threads then shows at the start, and not when the first object appears.
  start_thread_pool();
  Daemon(settings).run();
  spdlog::info("Stopped.");
}

void stop_instruments(const Settings& settings) {
  if (!find_driver(settings.source->driver).controls_instrument) return;
  std::exception_ptr failure;
  for (const InstrumentWells& instrument : group_by_instrument(split_by_well(settings))) {
    try {
      const Connection unit = make_instrument(instrument.source, settings.sensor.electrodes)->connect();
      spdlog::info("The unit on {} {}.", instrument.source.port,
                   unit.current_stays_on ? "cannot be stopped; unplug it to end its current" : "is stopped");
    } catch (const std::exception& error) {
      // A missing unit must not leave the others' current on.
      if (std::exchange(failure, failure ? failure : std::current_exception())) spdlog::error(error.what());
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace eit
