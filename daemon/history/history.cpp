#include "daemon/history/history.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <format>
#include <mutex>
#include <optional>
#include <variant>

#include "daemon/history/backfill.h"
#include "daemon/history/recordings.h"
#include "daemon/history/store.h"
#include "daemon/history/trends_reply.h"
#include "protocol/recording/marks.h"
#include "protocol/util/durable.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// Messages, counted by region and by spheroid, that may wait while the disk hangs.
constexpr std::size_t kMaxQueued = 50'000;

/// The recording holds the trends too, so these need not reach the disk as often.
constexpr std::chrono::seconds kSyncPeriod{5};

/// A history may be this far ahead of complete recordings: by what crashes cost them, and by what is still queued.
constexpr std::size_t kMaxUnrecordedTrends = 500;

struct Dropped {};
using Item = std::variant<fs::path, wire::Trend, wire::Spheroids, wire::Event, StoredRegions, Dropped>;

/// True if the history on the disk lacks something that `sample` shows, and the recordings can replace it.
bool needs_rebuild(const fs::path& directory, const history::RecordingSample& sample) {
  std::optional<history::Store> store;
  try {
    store.emplace(directory);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::bad_message) return true;
    throw;
  }
  const history::Series& medium = store->tracks().trends.front().series;
  const double first_s = medium.first_s();
  const bool lacks_events = store->count_events() < sample.event_count;
  if (sample.trends.empty()) return lacks_events && first_s == history::kForever;
  // Recordings may have been moved away, disabled for a time, or lost to a full disk.
  const std::vector<history::Summary> all_points = medium.read(-history::kForever, history::kForever, 1);
  if (!all_points.empty() && all_points.front().count > sample.trend_count + kMaxUnrecordedTrends) return false;
  if (std::ranges::min(sample.trends, {}, &wire::Trend::elapsed_s).elapsed_s > first_s) return false;
  return lacks_events || !store->is_intact() ||
         !std::ranges::all_of(sample.trends, [&](const wire::Trend& trend) { return store->contains(trend); });
}

/// Remembers what a rebuild has replayed, since the queue holds the latest of it too.
class ReplayLog {
 public:
  void add(const wire::Trend& trend) { last_trend_s_ = std::max(last_trend_s_, trend.elapsed_s); }
  void add(const wire::Spheroids& fit) { last_fit_s_ = std::max(last_fit_s_, fit.elapsed_s); }
  void add(const wire::Event& event) { events_.emplace(event.time_ns, event.kind); }
  void add(const StoredRegions& /*change*/) {}

  [[nodiscard]] bool contains(const Item& item) const {
    if (const auto* trend = std::get_if<wire::Trend>(&item)) return trend->elapsed_s <= last_trend_s_;
    if (const auto* fit = std::get_if<wire::Spheroids>(&item)) return fit->elapsed_s <= last_fit_s_;
    const auto* event = std::get_if<wire::Event>(&item);
    return event != nullptr && events_.contains({event->time_ns, event->kind});
  }

 private:
  double last_trend_s_ = -history::kForever;
  double last_fit_s_ = -history::kForever;
  std::set<std::pair<std::int64_t, std::string>> events_;
};

}  // namespace

struct History::State {
  std::mutex queue_mutex;
  std::vector<Item> queue;
  std::size_t queued = 0;

  /// Guards the rest. Whoever holds it may wait for the disk.
  std::mutex store_mutex;
  fs::path folder;
  std::optional<history::Store> store;
  std::exception_ptr parting_failure;
  std::set<fs::path> unsynced;
  Clock::time_point synced;
  fs::path verified_folder;              ///< The last that was compared with its recordings.
  bool has_lost_files = false;           ///< Since `folder` was opened.
  bool is_rebuilding = false;            ///< Meanwhile items stay in the queue.
  std::optional<StoredRegions> regions;  ///< The latest that `set_regions` gave for `folder`.
  std::vector<history::DrawnRegion> backfilled_regions;

  void push(Item item, std::size_t weight) {
    const std::scoped_lock lock(queue_mutex);
    if (weight == 0 || queued < kMaxQueued) {
      queue.push_back(std::move(item));
      queued += weight;
    } else if (!std::holds_alternative<Dropped>(queue.back())) {
      queue.emplace_back(Dropped{});
    }
  }

  void load() {
    if (!store && !folder.empty()) store.emplace(folder);
  }

  void apply(const fs::path& next) {
    std::optional<history::Store> parting = std::exchange(store, std::nullopt);
    folder = next;
    has_lost_files = false;
    regions.reset();
    backfilled_regions.clear();
    try {
      if (parting) parting->write(unsynced);
    } catch (const std::system_error&) {
      parting_failure = std::current_exception();
    }
    load();
  }
  void apply(Dropped /*unused*/) {
    if (store) store->interrupt();
  }
  void apply(const StoredRegions& change) {
    if (!is_rebuilding) regions = change;
    if (store) store->set_regions(change);
  }
  template <class Message>
  void apply(const Message& message) {
    if (store) store->add(message);
  }

  /// Moves the queue into the store. Throws std::system_error if the present folder cannot be read.
  void drain() {
    if (is_rebuilding) return;
    std::vector<Item> items;
    {
      const std::scoped_lock lock(queue_mutex);
      items.swap(queue);
      queued = 0;
    }
    for (const Item& item : items) {
      try {
        std::visit([&](const auto& each) { apply(each); }, item);
      } catch (const std::system_error&) {
        // A later item may open a sound folder. If none does, `load` or the next write says what is wrong.
        apply(Dropped{});
      }
    }
    load();
  }

  void begin_rebuild() {
    const fs::path backup = folder.string() + "-damaged";
    if (fs::exists(folder)) {
      fs::remove_all(backup);
      fs::rename(folder, backup);
    }
    store.emplace(folder);
    unsynced.clear();
    backfilled_regions.clear();
    has_lost_files = false;
    is_rebuilding = true;
  }

  void end_rebuild(const ReplayLog& log) {
    const std::scoped_lock lock(store_mutex, queue_mutex);
    // What follows an `open` belongs to another experiment.
    const auto end =
        std::ranges::find_if(queue, [](const Item& item) { return std::holds_alternative<fs::path>(item); });
    queue.erase(std::remove_if(queue.begin(), end, [&](const Item& item) { return log.contains(item); }), end);
    is_rebuilding = false;
    if (regions) store->set_regions(*regions);
  }

  /// Runs `action` on the store under the lock, unless another experiment has been opened than that of `directory`.
  bool access_store(const fs::path& directory, const std::function<void(history::Store&)>& action) {
    const std::scoped_lock lock(store_mutex);
    if (folder != directory || !store || store->has_lost_files()) return false;
    action(*store);
    return true;
  }

  void replay(const fs::path& experiment_directory, ReplayLog& log, const std::stop_token& stop) {
    const auto consume = [&](std::span<const history::Message> messages) {
      const std::scoped_lock lock(store_mutex);
      for (const history::Message& message : messages) {
        std::visit(
            [&](const auto& each) {
              apply(each);
              log.add(each);
            },
            message);
      }
      store->write(unsynced);
    };
    history::replay_recordings(experiment_directory, consume, stop);
  }

  void drain_for_request() {
    try {
      drain();
    } catch (const std::system_error& error) {
      throw InputError(std::string("The history is not available: ") + error.what());
    }
  }
};

History::History() : state_(std::make_unique<State>()) {}

History::~History() {
  try {
    state_->synced = {};
    flush();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell.
  }
}

void History::open(const fs::path& experiment_folder) { state_->push(experiment_folder / "history", 0); }

void History::add(const wire::Trend& trend) { state_->push(trend, 1 + trend.regions.size()); }

void History::add(const wire::Spheroids& spheroids) {
  if (!spheroids.spheroids.empty()) state_->push(spheroids, spheroids.spheroids.size());
}

void History::add(const wire::Event& event) { state_->push(event, 1); }

void History::set_regions(const StoredRegions& change) { state_->push(change, 0); }

void History::flush() {
  std::set<fs::path> due;
  {
    const std::scoped_lock lock(state_->store_mutex);
    state_->drain();
    // A write would extend a truncated file, and so hide the loss.
    state_->has_lost_files |= state_->store && state_->store->has_lost_files();
    if (state_->has_lost_files) return;
    if (state_->store) state_->store->write(state_->unsynced);
    if (state_->parting_failure) std::rethrow_exception(std::exchange(state_->parting_failure, nullptr));
    if (state_->unsynced.empty() || Clock::now() - state_->synced < kSyncPeriod) return;
    state_->synced = Clock::now();
    due.swap(state_->unsynced);
  }
  for (const fs::path& path : due) sync_path(path);
}

void History::repair(const std::function<void()>& flush_recordings, const std::stop_token& stop) {
  State& state = *state_;
  std::unique_lock lock(state.store_mutex);
  try {
    state.drain();                      // So that `folder` is the one that was last opened.
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): `needs_rebuild` judges why it cannot be loaded.
  }
  const fs::path directory = state.folder;
  const bool has_lost_files = state.has_lost_files;
  if (!has_lost_files && directory == state.verified_folder) return;
  const bool is_loaded = state.store.has_value();
  lock.unlock();

  // A finished experiment's directory is the user's to move.
  if (!fs::exists(directory.parent_path())) return;
  bool is_damaged = has_lost_files;
  if (!is_damaged) {
    // In this order, so that the history on the disk is not older than the sample.
    const history::RecordingSample sample = history::sample_recordings(directory.parent_path());
    if (is_loaded) flush();
    is_damaged = needs_rebuild(directory, sample);
  }

  lock.lock();
  if (directory != state.folder) return;
  if (is_damaged) state.begin_rebuild();
  state.verified_folder = directory;
  lock.unlock();
  if (!is_damaged) return;

  ReplayLog log;
  try {
    flush_recordings();
    state.replay(directory.parent_path(), log, stop);
  } catch (const std::system_error&) {
    state.end_rebuild(log);
    lock.lock();
    state.verified_folder.clear();
    throw;
  }
  state.end_rebuild(log);
  if (!stop.stop_requested()) spdlog::info("Rebuilt the history from the recordings.");
}

void History::update_from_recordings(const std::function<void()>& flush_recordings, const std::stop_token& stop) {
  State& state = *state_;
  std::unique_lock lock(state.store_mutex);
  state.drain();
  if (!state.store) return;
  const fs::path directory = state.folder;
  const std::vector<history::DrawnRegion> regions = state.store->tracks().drawn_regions;
  const bool is_backfilled = regions == state.backfilled_regions;
  const std::vector<history::AppliedSpan> applied_spans = state.store->get_reimaged_spans();
  lock.unlock();

  const history::AccessStore access_store = [&](const std::function<void(history::Store&)>& action) {
    return state.access_store(directory, [&](history::Store& store) {
      action(store);
      store.write(state.unsynced);
    });
  };
  if (!is_backfilled) {
    flush_recordings();
    history::backfill_regions(directory.parent_path(), regions, access_store, stop);
    if (stop.stop_requested()) return;
    access_store([&](history::Store&) { state.backfilled_regions = regions; });
  }
  for (const fs::path& file : list_reimaged_files(directory.parent_path())) {
    if (std::ranges::contains(applied_spans, file.filename().string(), &history::AppliedSpan::file_name)) continue;
    history::apply_reimaged_span(read_reimaged_span(file), access_store, stop);
  }
}

std::vector<wire::Event> History::list_marks() const {
  const std::scoped_lock lock(state_->store_mutex);
  state_->drain_for_request();
  std::vector<wire::Event> marks = state_->store ? state_->store->get_annotations() : std::vector<wire::Event>();
  std::erase_if(marks, [](const wire::Event& event) { return event.kind != kMarkKind; });
  return marks;
}

std::vector<history::DrawnRegion> History::list_drawn_regions() const {
  const std::scoped_lock lock(state_->store_mutex);
  state_->drain_for_request();
  return state_->store ? state_->store->tracks().drawn_regions : std::vector<history::DrawnRegion>();
}

history::Verdicts History::judge(const history::VerdictQuery& query) const {
  const std::scoped_lock lock(state_->store_mutex);
  state_->drain_for_request();
  // A partly rebuilt history ends in the past.
  return state_->store && !state_->is_rebuilding ? history::judge_history(*state_->store, query) : history::Verdicts();
}

std::string History::trends(const Section& request) const {
  const std::scoped_lock lock(state_->store_mutex);
  state_->drain_for_request();
  static const history::Tracks kNoTracks;
  return history::trends_reply(state_->store ? state_->store->tracks() : kNoTracks, request);
}

std::string History::events(const Section& request) const {
  request.allow({"command", "experiment", "well", "after"});
  const auto after = static_cast<std::size_t>(request.number("after", {0, 1e15}, 0));
  const std::scoped_lock lock(state_->store_mutex);
  state_->drain_for_request();
  return state_->store ? state_->store->events(after)
                       : std::format(R"({{"events":[],"more":false,"next":{},"revision":0}})", after);
}

}  // namespace eit
