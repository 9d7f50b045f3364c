#include "daemon/drift.h"

#include <algorithm>
#include <cmath>

namespace eit {
namespace {

constexpr double kSlightPerMinute = 0.001;
constexpr int kFewestFrames = 5;

bool driven(const Measurement& row) {
  return row.plus == row.source || row.plus == row.sink || row.minus == row.source || row.minus == row.sink;
}

}  // namespace

void Drift::add(const FrameSet& frame, double time_s) {
  const MeasurementTable& table = layout_->table;
  double level = 0;
  for (std::size_t i = 0; i < frame.volts.size(); ++i) {
    if (!driven(table[i % table.size()])) level += std::abs(frame.volts[i]);
  }
  const double y = std::log(level);
  const double dt = time_s - mean_t_;
  const double dy = y - mean_y_;
  ++count_;
  mean_t_ += dt / count_;
  mean_y_ += dy / count_;
  tt_ += dt * (time_s - mean_t_);
  ty_ += dt * (y - mean_y_);
  yy_ += dy * (y - mean_y_);
}

std::optional<double> Drift::per_minute() const {
  if (count_ < kFewestFrames || tt_ <= 0) return std::nullopt;
  const double slope = ty_ / tt_;
  const double error = std::sqrt(std::max(yy_ - slope * ty_, 0.0) / (count_ - 2) / tt_);
  // Near Student's t for one false warning in a thousand.
  const double errors = 3.3 + 8 / (count_ - 4);
  if (std::abs(slope) > std::max(kSlightPerMinute / 60, errors * error)) return 60 * slope;
  return std::nullopt;
}

}  // namespace eit
