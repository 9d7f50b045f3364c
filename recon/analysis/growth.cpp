#include "recon/analysis/growth.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace eit {

std::expected<GrowthCurve, std::string> GrowthCurve::create(std::vector<VolumeSample> samples) {
  // A first sample this soon after dosing, as a fraction of the exposure, counts as the volume at dosing.
  constexpr double kMaxDelayFraction = 0.02;
  if (samples.empty() || samples.back().time_s <= 0) return std::unexpected("It has no reliable volume after dosing.");
  if (samples.front().time_s > kMaxDelayFraction * samples.back().time_s) {
    return std::unexpected("It has no reliable volume at or before dosing.");
  }
  const VolumeSample at_dosing =
      *(std::ranges::upper_bound(samples.begin() + 1, samples.end(), 0.0, {}, &VolumeSample::time_s) - 1);
  if (at_dosing.volume_mm3 <= 0) return std::unexpected("It has no living volume at dosing.");

  GrowthCurve curve;
  curve.samples_ = std::move(samples);
  curve.dosing_volume_mm3_ = at_dosing.volume_mm3;
  // Extrapolation over more than the span of the regression would amplify its noise.
  const double first_s = std::ranges::find_if(curve.samples_, [](const auto& s) { return s.volume_mm3 > 0; })->time_s;
  if (const auto doubling_time_s = curve.fit_doubling_time_s(first_s, 0);
      doubling_time_s && -at_dosing.time_s <= at_dosing.time_s - first_s) {
    curve.dosing_volume_mm3_ *= std::exp2(-at_dosing.time_s / *doubling_time_s);
  }
  return curve;
}

double GrowthCurve::interpolate_ratio(double time_s) const {
  const auto next = std::ranges::upper_bound(samples_, time_s, {}, &VolumeSample::time_s);
  if (next == samples_.end()) return final_ratio();
  if (next == samples_.begin()) return next->volume_mm3 / dosing_volume_mm3_;
  const VolumeSample& previous = *(next - 1);
  const double fraction = (time_s - previous.time_s) / (next->time_s - previous.time_s);
  return std::lerp(previous.volume_mm3, next->volume_mm3, fraction) / dosing_volume_mm3_;
}

std::optional<double> GrowthCurve::fit_doubling_time_s(double from_s, double to_s) const {
  double count = 0;
  double mean_time_s = 0;
  double mean_log = 0;
  double time_scatter = 0;
  double cross_scatter = 0;
  for (const auto& [time_s, volume_mm3] : samples_) {
    if (time_s < from_s || time_s > to_s || volume_mm3 <= 0) continue;
    // Welford's update.
    const double deviation_s = time_s - mean_time_s;
    mean_time_s += deviation_s / ++count;
    mean_log += (std::log(volume_mm3) - mean_log) / count;
    time_scatter += deviation_s * (time_s - mean_time_s);
    cross_scatter += deviation_s * (std::log(volume_mm3) - mean_log);
  }
  if (cross_scatter <= 0) return std::nullopt;
  return std::numbers::ln2 * time_scatter / cross_scatter;
}

}  // namespace eit
