#pragma once

// Decides whether a culture's signal is rising or falling now, whatever the length of the experiment.
//
// Windows that end at the latest sample are halved until too few samples remain. Each gets a Theil-Sen line, which
// ignores steps and outliers. The shortest window decides whose slope b satisfies
//
//   |b| > t(n) * standard_error(b)   and   |b| * duration > min_change * peak,
//
// provided that no shorter window rules out a slope of b / 2. If there is no such window, the signal is steady.

#include <array>
#include <cstddef>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace eit {

/// In order of precedence, where one verdict must stand for several.
enum class VerdictKind { kWithheld, kDeclining, kGone, kGrowing, kSteady, kUndecided, kNoCells };

inline constexpr std::array<std::string_view, 7> kVerdictKindNames{"withheld", "declining", "gone",    "growing",
                                                                   "steady",   "undecided", "no-cells"};

inline std::string_view name_of(VerdictKind kind) { return kVerdictKindNames.at(std::to_underlying(kind)); }

struct SignalSample {
  double elapsed_s = 0;
  double value = 0;  ///< Finite, and positive for living cells.
};

/// The samples from `from_s` to `to_s`, in order; if there are over `max_count`, the means of at most that many groups.
using ReadSignal = std::function<std::vector<SignalSample>(double from_s, double to_s, std::size_t max_count)>;

struct VerdictOptions {
  double min_signal = 0;        ///< A peak below this, in the signal's unit, is no cells.
  double min_peak_snr = 5;      ///< So is a peak below this many standard deviations of the noise.
  double min_change = 0.03;     ///< Of the peak. Smaller changes can come from the medium or the temperature.
  double gone_level = 0.15;     ///< Of the peak. Dead tissue keeps about a tenth of its contrast.
  double wander = 0.002;        ///< Of the peak: the correlated error in a window, which its residuals do not show.
  std::size_t min_samples = 8;  ///< In a window.
};

struct SignalVerdict {
  VerdictKind kind = VerdictKind::kUndecided;
  double level = 0;  ///< The smoothed signal at the latest sample; at least 0.
  double peak = 0;   ///< At least `level`.
};

SignalVerdict judge_signal(const ReadSignal& read_signal, double from_s, double to_s,
                           const VerdictOptions& options = {});

}  // namespace eit
