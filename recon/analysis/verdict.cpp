#include "recon/analysis/verdict.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "recon/math/median.h"

namespace eit {
namespace {

constexpr std::size_t kSamplesPerWindow = 24;
constexpr std::size_t kOverviewSampleCount = 128;
/// Ends the halving where samples share one time.
constexpr std::size_t kMaxWindowCount = 32;

struct Peak {
  double value = 0;  ///< Of the running median of three.
  double noise_sd = 0;
};

Peak find_peak(std::span<const SignalSample> samples) {
  if (samples.size() < 3) return {};
  double peak = 0;
  std::vector<double> second_differences;
  for (std::size_t index = 2; index < samples.size(); ++index) {
    const double first = samples[index - 2].value, middle = samples[index - 1].value, last = samples[index].value;
    peak = std::max(peak, median({first, middle, last}));
    second_differences.push_back(std::abs(first - 2 * middle + last));
  }
  // The median size of a second difference of unit white noise is 0.6745 * sqrt(6).
  return {peak, median(std::move(second_differences)) / 1.65};
}

struct WindowFit {
  double duration_s = 0;
  double slope = 0;
  double slope_margin = 0;  ///< The half-width of its confidence interval.
  double end_value = 0;
  double residual_sd = 0;
  Peak peak;
};

/// `samples` has at least three, and two different times.
WindowFit fit_window(std::span<const SignalSample> samples) {
  const double end_s = samples.back().elapsed_s;
  const auto count = static_cast<double>(samples.size());
  std::vector<double> slopes;
  double mean_s = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    mean_s += samples[index].elapsed_s / count;
    for (const SignalSample& earlier : samples.first(index)) {
      const double interval_s = samples[index].elapsed_s - earlier.elapsed_s;
      if (interval_s > 0) slopes.push_back((samples[index].value - earlier.value) / interval_s);
    }
  }
  WindowFit fit{.duration_s = end_s - samples.front().elapsed_s, .slope = median(std::move(slopes))};
  std::vector<double> end_values;
  double time_squares = 0;
  for (const auto [elapsed_s, value] : samples) {
    end_values.push_back(value + fit.slope * (end_s - elapsed_s));
    time_squares += std::pow(elapsed_s - mean_s, 2);
  }
  fit.end_value = median(end_values);
  double residual_squares = 0;
  for (const double value : end_values) residual_squares += std::pow(value - fit.end_value, 2);
  fit.residual_sd = std::sqrt(residual_squares / (count - 2));
  // Near Student's t for a two-sided probability of 1e-4.
  fit.slope_margin = (4 + 20 / (count - 2)) * fit.residual_sd / std::sqrt(time_squares);
  fit.peak = find_peak(samples);
  return fit;
}

/// From the shortest.
std::vector<WindowFit> fit_windows(const ReadSignal& read_signal, double from_s, double to_s, std::size_t min_samples) {
  std::vector<WindowFit> fits;
  for (double start_s = from_s; fits.size() < kMaxWindowCount;) {
    const std::vector<SignalSample> samples = read_signal(start_s, to_s, kSamplesPerWindow);
    if (samples.size() >= min_samples && samples.back().elapsed_s > samples.front().elapsed_s) {
      fits.push_back(fit_window(samples));
    }
    // A window that an outage fills has few groups, but a shorter one may have enough.
    if (samples.size() < 2 || samples.back().elapsed_s <= samples.front().elapsed_s) break;
    start_s = (samples.front().elapsed_s + samples.back().elapsed_s) / 2;
  }
  std::ranges::reverse(fits);
  return fits;
}

/// 1, -1, or 0 for steady.
int find_direction(std::span<const WindowFit> fits, double peak, const VerdictOptions& options) {
  for (std::size_t index = 0; index < fits.size(); ++index) {
    const WindowFit& fit = fits[index];
    const double speed = std::abs(fit.slope);
    if (speed <= fit.slope_margin || speed * fit.duration_s <= options.min_change * peak) continue;
    const int direction = fit.slope > 0 ? 1 : -1;
    const auto is_consistent = [&](const WindowFit& shorter) {
      const double margin = std::hypot(shorter.slope_margin, 4 * options.wander * peak / shorter.duration_s);
      return direction * shorter.slope + margin >= speed / 2;
    };
    if (std::ranges::all_of(fits.first(index), is_consistent)) return direction;
  }
  return 0;
}

}  // namespace

SignalVerdict judge_signal(const ReadSignal& read_signal, double from_s, double to_s, const VerdictOptions& options) {
  const std::vector<WindowFit> fits = fit_windows(read_signal, from_s, to_s, options.min_samples);
  if (fits.empty()) return {};
  const double level = std::max(fits.front().end_value, 0.0);
  const Peak overview = find_peak(read_signal(from_s, to_s, kOverviewSampleCount));
  double peak = std::max(level, overview.value);
  const bool is_significant = overview.value > options.min_peak_snr * overview.noise_sd ||
                              level > options.min_peak_snr * fits.front().residual_sd;
  if (!is_significant || peak <= options.min_signal) return {VerdictKind::kNoCells, level, peak};
  // The overview smooths a sharp peak, which a short window resolves, with more noise.
  for (const WindowFit& fit : fits) peak = std::max(peak, fit.peak.value - 2 * fit.peak.noise_sd);

  const int direction = find_direction(fits, peak, options);
  if (direction > 0 && level > options.min_signal) return {VerdictKind::kGrowing, level, peak};
  if (level < options.gone_level * peak) return {VerdictKind::kGone, level, peak};
  return {direction < 0 ? VerdictKind::kDeclining : VerdictKind::kSteady, level, peak};
}

}  // namespace eit
