#include "daemon/recorder/backlog.h"

#include <format>
#include <utility>

namespace eit {
namespace {

/// A larger batch is split, so that a commit stays short.
constexpr std::size_t kJobBytes = std::size_t{2} << 20;

/// What the bookkeeping of one thing takes, roughly.
constexpr std::size_t kOverhead = 256;

template <typename T>
std::size_t memory_of(const std::vector<T>& values) {
  return kOverhead + values.size() * sizeof(T);
}

}  // namespace

Batch& Backlog::room(std::size_t bytes) {
  if (jobs_.empty() || jobs_.back().target != target_ || jobs_.back().bytes >= kJobBytes) jobs_.emplace_back(target_);
  jobs_.back().bytes += bytes;
  bytes_ += bytes;
  return jobs_.back().batch;
}

void Backlog::aim(std::shared_ptr<const Description> target) {
  if (!target && !target_) return;
  report_loss();
  target_ = std::move(target);
  now_ = {};
  if (target_) {
    const std::int64_t time_ns = wire::unix_ns();
    now_ = {0, time_ns, std::max(0.0, 1e-9 * (time_ns - target_->experiment.started_ns))};
  }
  room(0);
}

void Backlog::add(StoredFrame frame) {
  if (!target_) return;
  now_ = frame.moment;
  // Once it has begun, a gap stays one gap until half of the room is free.
  if (losing() || bytes_ >= limit_ || frame.volts.size() != target_->layout.size()) {
    if (loss_.frames++ == 0) loss_.first = now_;
    loss_.last = now_;
    ++lost_frames_;
    if (bytes_ < limit_ / 2) report_loss();
    return;
  }
  room(memory_of(frame.volts)).frames.push_back(std::move(frame));
  ++waiting_frames_;
}

void Backlog::add(const wire::Trend& trend) {
  if (!target_) return;
  if (losing() || bytes_ >= limit_) {
    ++loss_.trends;
    return;
  }
  room((5 * trend.regions.size() + 2) * (64 + sizeof(double) * trend.frequencies_hz.size()) + kOverhead)
      .trends.push_back(trend);
}

void Backlog::add(const wire::Spheroids& fit) {
  if (!target_) return;
  if (losing() || bytes_ >= limit_) {
    ++loss_.spheroid_fits;
    return;
  }
  const std::size_t list_bytes = 64 + sizeof(std::complex<double>) * fit.frequencies_hz.size();
  room(memory_of(fit.spheroids) + (fit.spheroids.size() + 1) * list_bytes).spheroids.push_back(fit);
}

void Backlog::add(StoredImage image) {
  if (!target_) return;
  // Images can be made again from the frame sets.
  if (bytes_ >= limit_ / 4) {
    ++loss_.images;
    return;
  }
  room(memory_of(image.pixels)).images.push_back(std::move(image));
}

void Backlog::add(const wire::Event& event) {
  if (!target_) return;
  if (bytes_ >= limit_ + limit_ / 8) {
    ++loss_.events;
    return;
  }
  room(kOverhead + event.text.size()).events.push_back(event);
}

void Backlog::add(StoredBaseline baseline) {
  if (!target_ || baseline.baseline.mean.volts.size() != target_->layout.size()) return;
  room(memory_of(baseline.baseline.mean.volts)).baselines.push_back(std::move(baseline));
}

void Backlog::add(const std::vector<Region>& regions) {
  if (!target_) return;
  std::vector<StoredRegions>& changes = room(0).regions;
  // With no room, only the latest change is kept.
  if (bytes_ >= limit_ && !changes.empty()) {
    changes.back() = {now_.elapsed_s, regions};
  } else {
    room(memory_of(regions)).regions.emplace_back(now_.elapsed_s, regions);
  }
}

void Backlog::set_instrument(const std::string& serial_number) {
  if (target_) room(0).instrument = serial_number;
}

void Backlog::set_instrument_state(const InstrumentState& state) {
  if (target_) room(0).instrument_state = state;
}

std::optional<std::chrono::steady_clock::time_point> Backlog::oldest() const {
  if (jobs_.empty()) return std::nullopt;
  return jobs_.front().since;
}

Job Backlog::take() {
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

void Backlog::done(const Job& job) {
  bytes_ -= job.bytes;
  waiting_frames_ -= job.batch.frames.size();
  if (bytes_ < (losing() ? limit_ / 2 : limit_ / 8)) report_loss();
}

void Backlog::report_loss() {
  const Loss loss = std::exchange(loss_, {});
  if (loss.frames + loss.trends + loss.spheroid_fits + loss.images + loss.events == 0) return;
  std::string text = std::format("Not recorded, for a full, failing or slow disk: {} frame sets", loss.frames);
  if (loss.frames > 0) {
    text += std::format(" (frames {} to {}, from {:.1f} s to {:.1f} s)", loss.first.frame, loss.last.frame,
                        loss.first.elapsed_s, loss.last.elapsed_s);
  }
  if (loss.spheroid_fits > 0) text += std::format(", {} spheroid fits", loss.spheroid_fits);
  text += std::format(", {} trends, {} image sets and {} events.", loss.trends, loss.images, loss.events);
  const Moment& when = loss.frames > 0 ? loss.first : now_;
  room(kOverhead + text.size()).events.emplace_back("unrecorded", text, when.time_ns, when.elapsed_s);
}

}  // namespace eit
