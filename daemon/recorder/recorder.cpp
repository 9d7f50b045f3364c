#include "daemon/recorder/recorder.h"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <csignal>
#include <future>
#include <mutex>
#include <thread>

#include "daemon/recorder/archive.h"
#include "daemon/recorder/image_finder.h"
#include "daemon/recorder/image_interval.h"
#include "daemon/recorder/usage_meter.h"
#include "protocol/util/monotonic_condition_variable.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kGather = 500ms;  ///< Leaves the disk half of the second that may be lost.
constexpr auto kRetry = 1s;
constexpr auto kHung = 5s;
constexpr auto kChore = 100ms;  ///< The longest that other work may put off a commit.
constexpr auto kFreeSpacePeriod = 5s;
constexpr auto kLastWrites = 1500ms;
constexpr auto kSearch = 1s;
constexpr std::size_t kMaxSearches = 16;
constexpr std::size_t kMinBacklogBytes = 8 << 20;

struct Search {
  fs::path folder;
  double elapsed_s;
  std::promise<std::optional<StoredImage>> answer;
};

/// Of the disk that holds the folder, or will.
std::uint64_t free_bytes(fs::path folder) {
  for (std::error_code error; folder.has_relative_path(); folder = folder.parent_path()) {
    const fs::space_info space = fs::space(folder, error);
    if (!error) return space.available;
  }
  return 0;
}

double frame_interval_s(const Settings& settings) {
  if (!settings.source) return 0;
  return settings.source->time_lapse ? settings.source->time_lapse->interval_s : 1 / settings.source->frame_rate;
}

}  // namespace

struct Recorder::State {
  State(Settings given_settings, Options given_options) : settings(std::move(given_settings)), options(given_options) {}

  const Settings settings;
  const Options options;
  const double image_interval_s = get_image_interval_s(settings);
  std::atomic<Clock::time_point> progress{Clock::now()};

  // The disk's thread alone uses these.
  Archive archive{settings.recording};
  ImageFinder finder;

  // The mutex guards the rest, and is never held while the disk is.
  std::mutex mutex;
  MonotonicConditionVariable wake;
  Backlog backlog{std::max(kMinBacklogBytes, Backlog::kDefaultBytes / options.well_count)};
  std::deque<Search> searches;
  fs::path folder;  ///< Of the latest experiment, also after its end.
  wire::Disk disk;
  UsageMeter meter;
  std::optional<Clock::time_point> busy_since;
  std::optional<double> image_due_s;
  Clock::time_point wanted_until;          ///< Someone waits for the jobs begun by then.
  std::optional<Clock::time_point> taken;  ///< When the job in hand was begun.
  bool stopping = false;
  bool stopped = false;

  using Lock = std::unique_lock<std::mutex>;

  /// Wakes the disk's thread only for the first thing in an empty backlog.
  template <typename Change>
  void queue(Change change) {
    const Lock lock(mutex);
    const bool idle = !backlog.oldest();
    change();
    if (idle && backlog.oldest()) wake.notify_all();
  }

  template <typename Action>
  auto on_disk(Lock& lock, Action action) {
    busy_since = Clock::now();
    lock.unlock();
    auto result = action();
    lock.lock();
    busy_since.reset();
    return result;
  }

  /// True if the job was kept.
  bool write(Lock& lock, const Job& job) {
    const Archive::Outcome outcome = on_disk(lock, [&] { return archive.write(job); });
    disk.file = archive.file();
    disk.problem = outcome.problem;
    if (!outcome.kept) return false;
    disk.recorded += job.batch.frames.size();
    meter.add(Clock::now(), outcome.bytes, !job.batch.frames.empty());
    backlog.done(job);
    return true;
  }

  void answer_search(Lock& lock) {
    Search search = std::move(searches.front());
    searches.pop_front();
    search.answer.set_value(on_disk(lock, [&] { return finder.nearest(search.folder, search.elapsed_s, kChore); }));
  }

  void serve_disk() {
    ::pthread_setname_np(::pthread_self(), "recorder disk");
    const fs::path root = settings.state_dir / "recordings";
    Lock lock(mutex);
    bool suspects = on_disk(lock, [&] {
      if (options.repairs_files) archive.suspect(root);
      return archive.repair(kChore);
    });
    std::optional<Job> job;  // Kept from one round to the next while the disk refuses it.
    Clock::time_point retry;
    Clock::time_point measure;
    while (true) {
      const Clock::time_point now = Clock::now();
      const auto oldest = backlog.oldest();
      Clock::time_point due = Clock::time_point::max();
      if (oldest) due = *oldest <= wanted_until ? now : *oldest + kGather;
      if (job) due = retry;
      if (stopping && !job && !oldest) break;
      if (now >= measure && !stopping) {
        const fs::path where = folder.empty() ? root : folder;
        disk.free_bytes = on_disk(lock, [&] { return free_bytes(where); });
        measure = Clock::now() + kFreeSpacePeriod;
      } else if (stopping || now >= due || (!job && oldest && !searches.empty() && backlog.holds_images())) {
        const bool last_try = stopping;
        if (!job) job = backlog.take();
        taken = job->since;
        const bool was_failing = !disk.problem.empty();
        if (write(lock, *job)) {
          job.reset();
          taken.reset();
          wake.notify_all();
        } else if (last_try) {
          break;
        }
        retry = Clock::now() + kRetry;
        if (was_failing != !disk.problem.empty()) measure = now;
        suspects = suspects || was_failing;
      } else if (!searches.empty()) {
        answer_search(lock);
      } else if (suspects && disk.problem.empty()) {
        suspects = on_disk(lock, [&] { return archive.repair(kChore); });
      } else {
        wake.wait_until(lock, std::min(due, measure));
      }
    }
    on_disk(lock, [&] { return archive.write({}); });
    disk.file.clear();
    stopped = true;
    wake.notify_all();
  }

  /// Thins to one in `image_interval_s`, with some slack for frame sets that come about that far apart.
  bool wants_image(double elapsed_s) {
    if (!settings.recording.images || backlog.target() == nullptr) return false;
    if (image_interval_s > 0 && image_due_s && elapsed_s < *image_due_s - 0.1 * image_interval_s) return false;
    image_due_s = std::max(image_due_s.value_or(elapsed_s), elapsed_s) + image_interval_s;
    return true;
  }

  /// Before compression, with two regions, and in a well with one spheroid.
  [[nodiscard]] double expected_rate(const Layout& layout) const {
    const double interval_s = frame_interval_s(settings);
    if (!(interval_s > 0)) return 0;
    const double frequencies = layout.frequencies_hz.size();
    const double image = settings.recording.images ? 3.0 * settings.imaging.grid * settings.imaging.grid : 0;
    const double spheroid = settings.sensor.shape == Sensor::Shape::kWell ? 8 * frequencies + 122 : 0;
    return (8.0 * layout.size() + 88 * frequencies + 159 + spheroid) / interval_s +
           image * frequencies / std::max(interval_s, image_interval_s);
  }
};

Recorder::Recorder(const Settings& settings, Options options) : state_(std::make_shared<State>(settings, options)) {
  // A limit on the size of files is then a failed write, and the next file goes on.
  std::signal(SIGXFSZ, SIG_IGN);
}

Recorder::~Recorder() = default;

void Recorder::run(const std::stop_token& stop) {
  State& s = *state_;
  std::jthread thread([state = state_] { state->serve_disk(); });
  State::Lock lock(s.mutex);
  for (MonotonicConditionVariable timer; !stop.stop_requested();) {
    s.progress = Clock::now();
    timer.wait_for(lock, stop, 900ms, [] { return false; });
  }
  s.backlog.report_loss();
  s.stopping = true;
  s.wake.notify_all();
  if (!s.wake.wait_for(lock, kLastWrites, [&] { return s.stopped; })) thread.detach();
  if (const std::uint64_t frames = s.backlog.waiting_frames(); frames > 0) {
    spdlog::error("The last {} frame sets may not have reached the disk. {}", frames, s.disk.problem);
  }
}

void Recorder::begin(const wire::Experiment& experiment, const wire::Raw& measuring) {
  State& s = *state_;
  if (!s.settings.recording.enabled) return;
  const double interval_s = frame_interval_s(s.settings);
  auto target = std::make_shared<const Description>(Description{.experiment = experiment,
                                                                .settings = s.settings.json,
                                                                .sensor = s.settings.sensor,
                                                                .layout = wire::layout_of(measuring),
                                                                .current_a = measuring.current_a,
                                                                .frame_rate = interval_s > 0 ? 1 / interval_s : 0,
                                                                .well = s.settings.well});
  s.queue([&] {
    s.meter = UsageMeter(interval_s, s.expected_rate(target->layout));
    s.image_due_s.reset();
    s.folder = experiment.folder;
    s.backlog.aim(std::move(target));
  });
}

void Recorder::set_image_directory(const fs::path& directory) {
  state_->queue([&] { state_->folder = directory; });
}

void Recorder::end() {
  state_->queue([&] { state_->backlog.aim(nullptr); });
}

void Recorder::set_instrument(const std::string& serial_number) {
  state_->queue([&] { state_->backlog.set_instrument(serial_number); });
}

void Recorder::set_instrument_state(const InstrumentState& instrument_state) {
  state_->queue([&] { state_->backlog.set_instrument_state(instrument_state); });
}

void Recorder::set_regions(const std::vector<Region>& regions) {
  state_->queue([&] { state_->backlog.add(regions); });
}

void Recorder::set_baseline(const std::string& id, std::uint64_t first_frame, const Baseline& baseline) {
  state_->queue([&] { state_->backlog.add(StoredBaseline{id, first_frame, baseline}); });
}

void Recorder::add(const wire::Raw& header, std::span<const std::complex<float>> volts) {
  StoredFrame frame{{header.frame, header.acquired_ns, header.elapsed_s}, {volts.begin(), volts.end()}, header.burst};
  state_->queue([&] { state_->backlog.add(std::move(frame)); });
}

void Recorder::add(const wire::Image& header, std::span<const float> pixels) {
  state_->queue([&] {
    if (state_->wants_image(header.elapsed_s)) state_->backlog.add(StoredImage{header, {pixels.begin(), pixels.end()}});
  });
}

void Recorder::add(const wire::Trend& trend) {
  state_->queue([&] { state_->backlog.add(trend); });
}

void Recorder::add(const wire::Spheroids& fit) {
  state_->queue([&] { state_->backlog.add(fit); });
}

void Recorder::add(const wire::Event& event) {
  state_->queue([&] { state_->backlog.add(event); });
}

void Recorder::flush(Clock::time_point deadline) {
  State& s = *state_;
  State::Lock lock(s.mutex);
  const Clock::time_point now = s.wanted_until = Clock::now();
  s.wake.notify_all();
  s.wake.wait_until(lock, {}, deadline, [&] {
    const auto unwritten = s.taken ? s.taken : s.backlog.oldest();
    return !unwritten || *unwritten > now;
  });
}

std::optional<StoredImage> Recorder::image_near(double elapsed_s) {
  State& s = *state_;
  State::Lock lock(s.mutex);
  if (s.folder.empty() || s.stopping || s.searches.size() >= kMaxSearches) return std::nullopt;
  auto answer = s.searches.emplace_back(s.folder, elapsed_s).answer.get_future();
  s.wake.notify_all();
  lock.unlock();
  return answer.wait_for(kSearch) == std::future_status::ready ? answer.get() : std::nullopt;
}

wire::Disk Recorder::disk() const {
  State& s = *state_;
  const State::Lock lock(s.mutex);
  const Clock::time_point now = Clock::now();
  wire::Disk disk = s.disk;
  disk.queued = s.backlog.waiting_frames();
  disk.unrecorded = s.backlog.lost_frames();
  if (disk.problem.empty() && s.busy_since && now - *s.busy_since > kHung) {
    disk.problem = "The disk does not answer. Check it; recording resumes by itself when it does.";
  } else if (disk.problem.empty() && s.backlog.losing()) {
    disk.problem = "The disk is too slow for this frame rate. Use a faster disk, or lower source.frame_rate.";
  }
  const double rate = s.meter.rate(now);
  if (rate > 0 && s.backlog.target() != nullptr && disk.problem.empty()) disk.lasts_s = disk.free_bytes / rate;
  return disk;
}

Clock::time_point Recorder::last_progress() const { return state_->progress; }

}  // namespace eit
