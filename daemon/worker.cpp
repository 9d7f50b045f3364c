#include "daemon/worker.h"

#include <algorithm>
#include <format>

#include "protocol/util/directory_cache.h"
#include "protocol/util/error.h"
#include "protocol/wire/trend_of.h"

namespace eit {
namespace {

/// The ring holds the baseline's frame sets while the worker is busy: 10 s at the highest rate. See also BuildBacklog.
constexpr std::size_t kRingFrames = 1024;
constexpr std::size_t kRingBytes = 32 << 20;

/// After a hiccup the worker catches up in order, at one iteration each. If it is longer, or the worker is too slow for
/// the instrument, it jumps to the newest frame set.
constexpr std::size_t kMaxBehind = 2;
constexpr Seconds kLongestHiccup{1};
constexpr Seconds kShortestPeriod{0.01};

/// Further iterations may begin until this share of the frame period has passed, and for no longer than the limit:
/// the first keeps the latency under a period, and the second lets a slowly measured well idle. Wells that
/// share a thread divide that time among them.
constexpr double kPeriodShare = 0.4;
constexpr Seconds kLongestFit{0.8};

constexpr Seconds kRepeatPause{1};

/// The warm state is kept each time that its age doubles, within these bounds.
constexpr Seconds kSoonestKept{1};
constexpr Seconds kLatestKept{300};

}  // namespace

Worker::Worker(WellContext& well, Layout layout, int well_count)
    : well_(well),
      layout_(std::move(layout)),
      ring_(std::min(kRingFrames, kRingBytes / (layout_.size() * sizeof(std::complex<float>)))),
      pipeline_(well.settings.sensor, layout_, well.settings.imaging, open_user_cache(), well_count),
      backlog_(BuildBacklog{.capacity = well.settings.imaging.baseline_frames + BuildBacklog::kSpareFrames}),
      max_behind_(static_cast<std::size_t>(kLongestHiccup / kShortestPeriod)),
      drift_(layout_),
      fit_events_(well.settings.source->time_lapse.has_value()) {
  const Imaging& imaging = well.settings.imaging;
  header_ = wire::make_image_header(pipeline_.frequencies_hz(), imaging, well.settings.sensor.diameter_mm);
  header_.well = well.settings.well;
  reported_.faults.resize(well.settings.sensor.electrodes);
  well.monitor.set_model_progress(0);
  well.monitor.ready(imaging.method, pipeline_.device(), pipeline_.frequencies_hz(), pipeline_.measures_spheroids());
}

void Worker::add_frame_set(Acquired frame_set) {
  if (ring_.push(std::move(frame_set))) well_.monitor.count(&wire::Counters::dropped);
}

void Worker::set_model_built() {
  well_.monitor.set_model_progress(1);
  has_model_ = true;
}

std::optional<Ring<Acquired>::Taken> Worker::take_frame_set(std::size_t max_behind) {
  return ring_.take(max_behind, {}, std::chrono::milliseconds(0));
}

bool Worker::run_turn(double thread_share, const std::stop_token& stop) {
  thread_share_ = thread_share;
  if (backlog_) {
    // A full ring would drop its oldest frame sets, which are the baseline's.
    while (auto taken = take_frame_set(Ring<Acquired>::kInOrder)) {
      well_.monitor.count(&wire::Counters::skipped, backlog_->add(std::move(taken->item)));
    }
    if (!has_model_) return false;
    process_backlog(*std::exchange(backlog_, std::nullopt), stop);
    if (stop.stop_requested()) return false;
  }
  follow_plan();
  if (const auto taken = take_frame_set(task_ == Task::kGather ? Ring<Acquired>::kInOrder : max_behind_)) {
    follow_plan();
    well_.monitor.count(&wire::Counters::skipped, taken->skipped);
    process_frame_set(taken->item, stop);
    const Seconds period = std::max(well_.monitor.frame_period(), kShortestPeriod);
    max_behind_ = taken->next_limit(max_behind_, kMaxBehind, static_cast<std::size_t>(kLongestHiccup / period));
  }
  if (Clock::now() - kept_at_ > std::clamp<Seconds>(kept_at_ - began_, kSoonestKept, kLatestKept)) keep_warm_state();
  return ring_.size() > 0;
}

void Worker::finish() {
  keep_warm_state();
  const std::size_t backlog_count = backlog_ ? backlog_->first.size() + (backlog_->newest ? 1 : 0) : 0;
  well_.monitor.count(&wire::Counters::skipped, ring_.size() + backlog_count);
}

void Worker::process_backlog(const BuildBacklog& backlog, const std::stop_token& stop) {
  const auto process = [&](const Acquired& acquired, bool is_stale) {
    if (!stop.stop_requested()) follow_plan();
    if (stop.stop_requested() || (is_stale && task_ != Task::kGather)) {
      return well_.monitor.count(&wire::Counters::skipped);
    }
    process_frame_set(acquired, stop);
  };
  // After an overflow, imaging begins with the newest frame set.
  for (const Acquired& acquired : backlog.first) process(acquired, backlog.newest.has_value());
  if (backlog.newest) process(*backlog.newest, false);
}

void Worker::follow_plan() {
  if (const WellExperiment::Plan plan = well_.get_plan(); plan.epoch != epoch_) begin_epoch(plan);
}

void Worker::process_frame_set(const Acquired& acquired, const std::stop_token& stop) {
  if (acquired.epoch != epoch_ || task_ == Task::kWait) return well_.monitor.count(&wire::Counters::skipped);
  if (task_ == Task::kGather) return gather_baseline(acquired);
  image(acquired, stop);
}

void Worker::begin_epoch(const WellExperiment::Plan& plan) {
  epoch_ = plan.epoch;
  fit_events_ = FitEvents(well_.settings.source->time_lapse.has_value());
  well_.monitor.set_fit_quality(std::nullopt, true);
  tracker_.reset();
  learned_ = refusal_reported_ = false;
  began_ = kept_at_ = Clock::now();
  if (plan.gathering) return begin_gathering();

  well_.monitor.gathering(0);
  WellExperiment::Start start = well_.take_start();
  if (start.baseline && start.baseline->id != header_.baseline) {
    try {
      pipeline_.set_baseline(start.baseline->baseline);
      header_.baseline = start.baseline->id;
      report_health();
    } catch (const InputError& error) {
      well_.reject_baseline();
      start.baseline.reset();
      start.unfit = std::format("The stored baseline does not fit these settings: {}", error.what());
    }
  }
  pipeline_.resume(std::move(start.warm_state));
  const bool ready = start.baseline || well_.settings.imaging.mode == Mode::kFrequencyDifference;
  task_ = ready && !plan.finished ? Task::kImage : Task::kWait;
  if (start.unfit.empty()) return;
  const std::string reason = start.unfit +
                             " Frame sets are still recorded. `eitctl baseline` takes a new one, which erases "
                             "whatever is in the well from the images.";
  well_.monitor.needs_baseline(reason);
  if (!plan.finished) well_.warn("baseline-unfit", reason);
}

void Worker::begin_gathering() {
  task_ = Task::kGather;
  pipeline_.discard_gathered();
  gathered_ = rejected_count_ = 0;
  drift_ = Drift(layout_);
  well_.monitor.gathering(well_.settings.imaging.baseline_frames);
}

void Worker::gather_baseline(const Acquired& acquired) {
  const bool added = pipeline_.add_to_baseline(acquired.frame);
  report_health();
  if (!added) {
    well_.monitor.unusable(pipeline_.problem());
    // Whoever waits for the baseline of a dry well is told why it does not come.
    if (++rejected_count_ == well_.settings.imaging.baseline_frames) report_refusal(pipeline_.problem());
    return;
  }
  rejected_count_ = 0;
  well_.monitor.added_to_baseline();
  drift_.add(acquired.frame, acquired.elapsed_s);
  if (++gathered_ < well_.settings.imaging.baseline_frames) return;
  try {
    header_.baseline.clear();
    pipeline_.take_baseline();
  } catch (const InputError& error) {
    // The well may still be dry, or unplugged. The next frame sets are tried.
    begin_gathering();
    well_.monitor.baseline_refused(error.what());
    return report_refusal(error.what());
  }
  const auto id = well_.keep_baseline(acquired.epoch, acquired.frame.frame + 1, pipeline_.baseline());
  if (!id) return;
  header_.baseline = *id;
  task_ = Task::kImage;
  well_.monitor.gathering(0);
  announce_baseline(acquired);
}

void Worker::report_refusal(const std::string& reason) {
  if (!std::exchange(refusal_reported_, true)) well_.warn("baseline-refused", reason);
}

void Worker::announce_baseline(const Acquired& last) {
  // Backdated to its last frame set, so that it precedes the images of those that waited for the model.
  well_.announce("baseline",
                 std::format("Took the baseline from {} frame sets, up to frame {}. Images follow at {}.", gathered_,
                             last.frame.frame, well_.settings.publish.endpoint),
                 Seconds(Clock::now() - last.arrived).count());
  if (const auto drift = drift_.per_minute()) {
    well_.warn("baseline-drift",
               std::format("The readings were still {} by {:.2f}% a minute. If the cells are not in yet, let "
                           "the well settle and take the baseline again, with `eitctl baseline`.",
                           *drift > 0 ? "rising" : "falling", 100 * std::abs(*drift)));
  }
  report_health();
  if (const std::string bad = list_faults(reported_.faults); !bad.empty()) {
    well_.warn("baseline-incomplete",
               std::format("Bad throughout the baseline, and so left out until the next one: {}. If you can, "
                           "mend that and run `eitctl baseline` before the cells go in.",
                           bad));
  }
}

void Worker::report_health() {
  const Health& health = pipeline_.health();
  if (health == reported_) return;
  // Only among usable frame sets are the verdicts kept steady.
  if (!pipeline_.problem().empty() && Clock::now() - reported_at_ < kRepeatPause) return;
  well_.monitor.judged(health);
  wire::set_health(header_, health);
  if (const std::string bad = list_faults(health.faults); bad.empty() && health.faults != reported_.faults) {
    if (pipeline_.problem().empty()) well_.announce("electrodes", "All electrodes are good again.", 0);
  } else if (health.faults != reported_.faults) {
    well_.warn("electrodes", std::format("Bad electrodes, whose measurements are left out: {}.", bad));
  }
  if (health.untrusted_hz != reported_.untrusted_hz) well_.warn("frequencies", health.trust_text());
  reported_ = health;
  reported_at_ = Clock::now();
}

void Worker::image(const Acquired& acquired, const std::stop_token& stop) {
  const Seconds fit_time = kPeriodShare * well_.monitor.frame_period();
  const auto deadline =
      std::min(acquired.arrived + fit_time, Clock::now() + std::min(thread_share_ * fit_time, kLongestFit));
  const MoreTime more_time = [&] { return Clock::now() < deadline && ring_.size() == 0 && !stop.stop_requested(); };
  auto images = pipeline_.image(acquired.frame, more_time, stop);
  // A fit that a stop has cut short is not published.
  if (stop.stop_requested()) return well_.monitor.count(&wire::Counters::skipped);
  report_health();
  if (!images) return well_.monitor.unusable(pipeline_.problem());
  learned_ = true;

  header_.frame = acquired.frame.frame;
  header_.acquired_ns = acquired.frame.acquired_ns;
  header_.elapsed_s = acquired.elapsed_s;
  wire::set_fit_results(header_, *images);
  Result result{.header = header_, .trend = wire::trend_of(header_, measure_regions(*images), images->uniform_level)};
  result.pixels = std::move(images->pixels);
  if (images->spheroids) result.spheroids = wire::make_spheroids_message(header_, *images->spheroids);
  if (!well_.add_result(acquired.epoch, std::move(result), tracker_->objects())) {
    return well_.monitor.count(&wire::Counters::skipped);
  }
  const Clock::time_point now = Clock::now();
  well_.monitor.imaged(now - acquired.arrived, now);
  report_fit(*images, acquired);

  if (images->restarted) {
    well_.monitor.count(&wire::Counters::restarts);
    well_.warn("restart", std::format("The warm state diverged, and began afresh at frame {}.", header_.frame));
  }
}

void Worker::report_fit(const ImageSet& images, const Acquired& acquired) {
  const std::vector<FitEvents::Event> events = fit_events_.update(images, acquired.frame.frame, acquired.arrived);
  well_.monitor.set_fit_quality(images.misfit, fit_events_.is_reliable());
  for (const FitEvents::Event& event : events) {
    if (event.is_warning) {
      well_.warn(event.kind, event.text);
    } else {
      well_.announce(event.kind, event.text, 0);
    }
  }
}

std::vector<RegionTrend> Worker::measure_regions(const ImageSet& images) {
  if (WellExperiment::Regions regions = well_.get_regions(); !tracker_ || regions.chosen != regions_) {
    regions_ = regions.chosen;
    tracker_.emplace(header_.diameter_mm, Grid{well_.settings.imaging.grid}, std::move(regions.chosen),
                     std::move(regions.objects));
  }
  return tracker_->measure(images.pixels, images.spheroids ? *images.spheroids : std::span<const Spheroid>());
}

void Worker::keep_warm_state() {
  if (!std::exchange(learned_, false)) return;
  well_.keep_warm_state(*epoch_, pipeline_.warm_state());
  kept_at_ = Clock::now();
}

}  // namespace eit
