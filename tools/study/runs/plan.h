#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/study/runs/case.h"

namespace eit {

/// A comparison of methods on every case, a noise sweep on the first, and the ablations of `paper` on every case.
struct Study {
  std::vector<Case> cases = paper_cases();
  std::vector<std::string> methods{"paper", "deep-eit", "admm-mmv", "live", "linear"};
  bool sweep = true;  ///< Leaves out `deep-eit`, which takes the longest.
  bool ablations = true;
  int seeds = 3;
  int width = NetworkOptions{}.width;
  std::optional<int> paper_iterations;  ///< Unset means as published.
  std::optional<int> deep_eit_iterations;
  std::optional<double> paper_rate;
  Device device = Device::kAuto;
};

/// One image set to be made.
struct Run {
  std::size_t case_index;
  std::string ablation;                 ///< In words; empty for none.
  std::optional<double> change_snr_db;  ///< In the sweep: the SNR of the relative voltage changes.
  Imaging imaging;                      ///< Its seed draws the noise too.
  /// One line with all that bears on the result, the program's version included, but not the device.
  std::string key;

  /// The ablation, or else the method.
  [[nodiscard]] const std::string& label() const { return ablation.empty() ? imaging.method : ablation; }
};

/// Whether a method is one of the two slow ones, to which the width and the numbers of iterations apply.
inline bool fits_from_scratch(const std::string& method) { return method == "paper" || method == "deep-eit"; }

/// Seed by seed, so that a study that is cut short has whole tables of fewer seeds.
std::vector<Run> plan(const Study& study);

/// Such as "shapes, paper, 20 dB, seed 1".
std::string caption(const Study& study, const Run& run);

}  // namespace eit
