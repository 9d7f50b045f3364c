#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace eit {

/// A frequency that misses the model by more cannot be trusted; see Expectation::misfit. Strong objects in a real tank
/// reach 0.3.
inline constexpr double kTrustedMisfit = 0.5;

/// By frequency.
inline std::vector<bool> trusted_frequencies(const std::vector<double>& misfit) {
  std::vector<bool> trusted;
  trusted.reserve(misfit.size());
  for (const double value : misfit) trusted.push_back(value <= kTrustedMisfit);
  return trusted;
}

/// Follows the frame sets' own verdicts where there is no baseline. The first counts at once; another only once it
/// has held for a while, since each change starts the imaging afresh.
class SteadyTrust {
 public:
  const std::vector<bool>& update(const std::vector<double>& misfit) {
    constexpr int kSteady = 20;
    std::vector<bool> verdict = trusted_frequencies(misfit);
    held_ = verdict == latest_ ? std::min(held_ + 1, kSteady) : 1;
    latest_ = std::move(verdict);
    if (trusted_.empty() || held_ == kSteady) trusted_ = latest_;
    return trusted_;
  }

 private:
  std::vector<bool> trusted_;
  std::vector<bool> latest_;
  int held_ = 0;
};

}  // namespace eit
