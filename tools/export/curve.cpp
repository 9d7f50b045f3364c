#include "tools/export/curve.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace eit {
namespace {

constexpr std::size_t kMostBins = 2048;

bool interrupts(const wire::Event& event) {
  return event.kind == "outage" || event.kind == "paused" || event.kind == "disconnected" || event.kind == "baseline";
}

}  // namespace

void ThinnedCurve::Bin::take(const Point& point) {
  if (std::isnan(point.value)) return;
  if (std::isnan(low.value)) low = high = point;
  if (point.value < low.value) low = point;
  if (point.value >= high.value) high = point;
}

void ThinnedCurve::add(double elapsed_s, double value, double margin) {
  has_values_ = has_values_ || !std::isnan(value);
  has_margins_ = has_margins_ || margin > 0;
  if (count_ == kMostBins * per_bin_) {
    for (std::size_t i = 0; i < kMostBins / 2; ++i) {
      bins_[i] = bins_[2 * i];
      bins_[i].take(bins_[2 * i + 1].low);
      bins_[i].take(bins_[2 * i + 1].high);
    }
    bins_.resize(kMostBins / 2);
    per_bin_ *= 2;
  }
  const Point point{elapsed_s, value, margin};
  if (count_++ % per_bin_ == 0) bins_.push_back({point, point});
  bins_.back().take(point);
}

LinePlot::Series ThinnedCurve::series(std::string name, std::span<const wire::Event> events, double origin_s,
                                      double unit_s) const {
  LinePlot::Series line{std::move(name)};
  const auto put = [&](double elapsed_s, double value, double margin) {
    line.x.push_back((elapsed_s - origin_s) / unit_s);
    line.y.push_back(value);
    if (has_margins_) line.margin.push_back(margin);
  };
  for (const Bin& bin : bins_) {
    const auto [early, late] = std::ranges::minmax({bin.low, bin.high}, {}, &Point::elapsed_s);
    for (const Point& point : {early, late}) {
      for (; !events.empty() && events.front().elapsed_s < point.elapsed_s; events = events.subspan(1)) {
        if (interrupts(events.front())) put(point.elapsed_s, std::numeric_limits<double>::quiet_NaN(), 0);
      }
      put(point.elapsed_s, point.value, point.margin);
      if (early.elapsed_s == late.elapsed_s) break;
    }
  }
  return line;
}

void FlaggedIntervals::add(double elapsed_s, bool flagged) {
  const bool continues = std::exchange(previous_flagged_, flagged);
  if (!flagged) return;
  ++flagged_count_;
  if (!continues) intervals_.emplace_back(elapsed_s, elapsed_s);
  intervals_.back().to = elapsed_s;
  if (intervals_.size() > 2 * kMostBins) merge_closest();
}

void FlaggedIntervals::merge_closest() {
  // Fewer than kMostBins gaps can be longer than this.
  const double max_gap_s = std::abs(intervals_.back().to - intervals_.front().from) / kMostBins;
  std::vector<LinePlot::Interval> merged;
  for (const LinePlot::Interval& next : intervals_) {
    if (merged.empty() || next.from - merged.back().to > max_gap_s) merged.push_back(next);
    merged.back().to = next.to;
  }
  intervals_ = std::move(merged);
}

std::vector<LinePlot::Interval> FlaggedIntervals::get_intervals(double unit_s) const {
  std::vector<LinePlot::Interval> scaled;
  scaled.reserve(intervals_.size());
  for (const auto& [from, to] : intervals_) scaled.emplace_back(from / unit_s, to / unit_s);
  return scaled;
}

TimeUnit time_unit(double span_s) {
  if (span_s < 300) return {"Seconds", 1};
  return span_s < 3 * 3600 ? TimeUnit{"Minutes", 60} : TimeUnit{"Hours", 3600};
}

}  // namespace eit
