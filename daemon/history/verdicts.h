#pragma once

// How each spheroid and each region of a history is doing. docs/web.md gives the rules.

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "protocol/types/imaging.h"
#include "protocol/types/spheroid.h"
#include "recon/analysis/verdict.h"

namespace eit::history {

class Store;

/// The pixel value of typical living tissue, to first order. Its sign is that of living cells in the images.
double compute_cell_contrast(const Imaging& imaging, double frequency_hz);

/// The one at which living cells have the most contrast; 0 if there is none.
double select_cell_frequency(const Imaging& imaging, const std::vector<double>& frequencies_hz);

struct VerdictQuery {
  Imaging imaging;
  double diameter_mm = 0;  ///< Of the sensor.
  double frequency_hz = 0;
  double elapsed_s = std::numeric_limits<double>::infinity();  ///< Later points are ignored.
};

struct SubjectVerdict {
  std::optional<Spheroid> spheroid;  ///< Empty for a region.
  std::string region;                ///< For a spheroid, the drawn region that holds it, if there is one.
  VerdictKind kind = VerdictKind::kUndecided;
  std::string headline = "Too early to say";
  std::string detail;
};

struct Verdicts {
  double from_s = 0;  ///< The time of the baseline. Earlier signals do not compare.
  double elapsed_s = std::numeric_limits<double>::quiet_NaN();  ///< Of the last point that was judged; NaN if none.
  std::vector<SubjectVerdict> subjects;

  /// The one with precedence among the measured spheroids, or else among the regions.
  [[nodiscard]] SubjectVerdict summarize() const;

  /// Replaces each verdict; `reason` is a sentence.
  void withhold(const std::string& reason);
};

inline constexpr const char* kUnreliableReason = "The results are unreliable.";

Verdicts judge_history(Store& store, const VerdictQuery& query);

}  // namespace eit::history
