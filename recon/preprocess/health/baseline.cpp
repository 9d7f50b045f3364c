#include "recon/preprocess/health/baseline.h"

#include <algorithm>
#include <limits>

#include "recon/preprocess/health/diagnosis.h"
#include "recon/preprocess/health/faults.h"

namespace eit {

Findings BaselineGatherer::add(const FrameSet& frame) {
  const FourTerminal& four_terminal = inspector_.four_terminal();
  const FrameSet filled = previous_ ? four_terminal.fill_missing(frame, *previous_) : frame;
  if (previous_ && groups_.empty() && filled.plausible()) previous_ = four_terminal.fill_missing(*previous_, filled);
  Findings findings =
      inspector_.inspect(filled, {.earlier = previous_ ? &*previous_ : nullptr, .suspects = previous_findings_.faults});
  if (!findings.unusable.empty()) {
    // The fault may be the previous frame set's.
    findings = inspector_.inspect(filled);
    findings.unusable = diagnose_unusable(inspector_, filled, findings);
    if (!findings.unusable.empty()) return findings;
  }
  if (previous_) {
    // The first frame set has waited for another to be compared with.
    if (groups_.empty()) {
      add_faults(previous_findings_.faults, findings.faults);
      std::ranges::copy(findings.noisy_pairs, std::back_inserter(previous_findings_.noisy_pairs));
      add_to_group(*previous_, previous_findings_);
    }
    add_to_group(filled, findings);
  }
  previous_ = filled;
  previous_findings_ = findings;
  return findings;
}

void BaselineGatherer::add_to_group(const FrameSet& frame, const Findings& findings) {
  const bool has_noisy_drive = std::ranges::contains(findings.noisy_pairs, NoisyPair::Role::kDrive, &NoisyPair::role);
  std::vector<bool> key{has_noisy_drive};
  for (const Fault fault : findings.faults) key.push_back(is_bad(fault));
  // A missing magnitude would otherwise pull the mean down.
  const FrameSet restored = inspector_.four_terminal().restored(frame);
  const Eigen::Index count = std::ssize(restored.volts);
  Group& group = groups_[key];
  if (group.frames++ == 0)
    group = {Eigen::ArrayXcd::Zero(count), Eigen::ArrayXd::Zero(count), has_noisy_drive, findings.faults, 1,
             Eigen::ArrayXd::Zero(count)};
  for (Eigen::Index index = 0; index < count; ++index) {
    if (is_missing(restored.volts[index])) continue;
    group.sum[index] += std::complex<double>(restored.volts[index]);
    group.sum_of_squares[index] += std::norm(std::complex<double>(restored.volts[index]));
    ++group.counts[index];
  }
}

std::optional<Baseline> BaselineGatherer::take() {
  if (!previous_) return std::nullopt;
  if (groups_.empty()) add_to_group(*previous_, previous_findings_);
  int most = 0;
  for (const auto& [key, group] : groups_) most = std::max(most, group.frames);
  // A few good-looking frame sets among many bad ones are more likely a fault that was missed.
  constexpr int kRarest = 8;
  const auto rank = [&](const auto& entry) {
    const Group& group = entry.second;
    return std::tuple(kRarest * group.frames < most, count_bad(group.faults), group.has_noisy_drive, -group.frames);
  };
  const Group& best = std::ranges::min_element(groups_, {}, rank)->second;
  const Eigen::VectorXcf mean = (best.sum / best.counts).cast<std::complex<float>>();
  Baseline baseline{{.volts = {mean.begin(), mean.end()}}, best.faults, best.frames};
  variance_ = (best.sum_of_squares - best.sum.abs2() / best.counts).max(0) / (best.counts - 1);
  if (best.frames == 1) variance_.setConstant(std::numeric_limits<double>::quiet_NaN());
  groups_.clear();
  previous_.reset();
  previous_findings_ = {};
  return baseline;
}

}  // namespace eit
