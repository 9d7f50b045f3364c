#include "recon/preprocess/health/noisy_pairs.h"

#include <algorithm>
#include <cmath>

#include "recon/math/median.h"

namespace eit {
namespace {

constexpr Eigen::Index kMinPairCheckCount = 8;
/// A noisy pair's median error exceeds this fraction of the voltage, and this multiple of the median pair's,
/// which is higher by kContrastMargin / count where few checks make the median uncertain.
constexpr double kMinPairError = 0.005;
constexpr double kMinPairContrast = 3;
constexpr double kContrastMargin = 25;
/// The median second difference over the median error. It is 2.4 for white noise, and near 0 for a wrong current or an
/// object that moves.
constexpr double kMinRoughness = 1.2;
/// Of compute_drive_share().
constexpr double kMinRoleShare = 0.3;

struct PairErrors {
  std::pair<int, int> electrodes;
  Eigen::ArrayXd driving;
  Eigen::ArrayXd measuring;
  double level = 0;  ///< The median difference between the two.
};

Eigen::ArrayXd compute_second_differences(const Eigen::ArrayXd& values) {
  const Eigen::Index count = values.size() - 2;
  return values.head(count) - 2 * values.segment(1, count) + values.tail(count);
}

/// 1 if all the noise is on the driving side, and -1 if it is on the measuring side. Checks count less where both
/// sides are rough, as they are next to an object.
double compute_drive_share(const PairErrors& pair) {
  const Eigen::ArrayXd driving = compute_second_differences(pair.driving);
  const Eigen::ArrayXd measuring = compute_second_differences(pair.measuring);
  const Eigen::ArrayXd squared_errors = (driving - measuring).square();
  const Eigen::ArrayXd weights =
      (median(squared_errors) + squared_errors + 4 * driving.square().min(measuring.square())).inverse();
  return (weights * (driving.square() - measuring.square())).sum() / (weights * squared_errors).sum();
}

/// True if each electrode of `pair` is in other pairs, and all of those are below `max_level`.
bool has_quiet_electrodes(const PairErrors& pair, const std::vector<PairErrors>& pairs, double max_level) {
  for (const int electrode : {pair.electrodes.first, pair.electrodes.second}) {
    double level = -1;
    for (const PairErrors& other : pairs) {
      if (&other != &pair && (other.electrodes.first == electrode || other.electrodes.second == electrode))
        level = std::max(level, other.level);
    }
    if (level < 0 || level > max_level) return false;
  }
  return true;
}

}  // namespace

std::vector<NoisyPair> find_noisy_pairs(const Reciprocity& reciprocity, const Eigen::ArrayXd& first,
                                        const Eigen::ArrayXd& second, const Faults& faults) {
  std::vector<PairErrors> pairs;
  std::vector<double> levels;
  for (const auto& [drive, checks] : reciprocity.group_checks_by_pair(faults)) {
    const Eigen::Index count = std::ssize(checks);
    if (count < kMinPairCheckCount) continue;
    PairErrors& pair =
        pairs.emplace_back(std::minmax(drive.first, drive.second), Eigen::ArrayXd(count), Eigen::ArrayXd(count));
    for (Eigen::Index position = 0; position < count; ++position) {
      const auto [index, drives_first] = checks[position];
      pair.driving[position] = (drives_first ? first : second)[index];
      pair.measuring[position] = (drives_first ? second : first)[index];
    }
    pair.level = levels.emplace_back(median((pair.driving - pair.measuring).abs()));
  }
  if (pairs.empty()) return {};

  const double typical_level = median(std::move(levels));
  std::vector<NoisyPair> noisy;
  for (const PairErrors& pair : pairs) {
    const double contrast = kMinPairContrast + kContrastMargin / static_cast<double>(pair.driving.size());
    if (pair.level <= std::max(kMinPairError, contrast * typical_level)) continue;
    if (median(compute_second_differences(pair.driving - pair.measuring).abs()) < kMinRoughness * pair.level) continue;
    const bool is_isolated = has_quiet_electrodes(pair, pairs, std::sqrt(pair.level * typical_level));
    const double drive_share = compute_drive_share(pair);
    if (drive_share > kMinRoleShare) noisy.push_back({NoisyPair::Role::kDrive, pair.electrodes});
    if (drive_share < -kMinRoleShare && is_isolated) noisy.push_back({NoisyPair::Role::kMeasurement, pair.electrodes});
  }
  return noisy;
}

}  // namespace eit
