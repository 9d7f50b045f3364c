#include "daemon/burst/average.h"

#include <format>
#include <limits>

#include "recon/preprocess/health/baseline.h"
#include "recon/preprocess/health/faults.h"

namespace eit {
namespace {

std::vector<std::complex<float>> average_whole_frames(std::span<const std::vector<std::complex<float>>> frames) {
  std::vector<std::complex<double>> sums;
  double whole_count = 0;
  for (const auto& volts : frames) {
    if (volts.empty()) continue;
    ++whole_count;
    sums.resize(volts.size());
    for (std::size_t index = 0; index < volts.size(); ++index) sums[index] += volts[index];
  }
  std::vector<std::complex<float>> mean;
  mean.reserve(sums.size());
  for (const std::complex<double> sum : sums) mean.emplace_back(sum / whole_count);
  return mean;
}

}  // namespace

BurstAverage average_burst(const Inspector& inspector, std::size_t frequency_count,
                           std::span<const std::vector<std::complex<float>>> frames) {
  BurstAverage average{.statistics = {.frame_count = static_cast<int>(frames.size())}};
  average.statistics.variance.assign(frequency_count, std::numeric_limits<double>::quiet_NaN());
  BaselineGatherer gatherer(inspector);
  Faults faults;
  std::string unusable_reason;
  for (const auto& volts : frames) {
    if (volts.empty()) continue;
    const Findings findings = gatherer.add({.volts = volts});
    if (!findings.unusable.empty()) unusable_reason = findings.unusable;
    faults.resize(std::max(faults.size(), findings.faults.size()));
    add_faults(faults, findings.faults);
  }
  std::optional<Baseline> sound = gatherer.take();
  if (!sound) {
    average.volts = average_whole_frames(frames);
    return average;
  }
  average.volts = std::move(sound->mean.volts);
  average.statistics.sound_frame_count = sound->frames;
  const Eigen::VectorXd& variance = gatherer.get_variance();
  const Eigen::Index row_count = variance.size() / static_cast<Eigen::Index>(frequency_count);
  for (std::size_t frequency = 0; frequency < frequency_count; ++frequency) {
    average.statistics.variance[frequency] =
        variance.segment(static_cast<Eigen::Index>(frequency) * row_count, row_count).mean();
  }

  // A fault that is in the mean too is reported with the image.
  for (std::size_t electrode = 0; electrode < sound->faults.size(); ++electrode) {
    if (is_bad(sound->faults[electrode])) faults[electrode] = Fault::kNone;
  }
  average.rejection_reason =
      count_bad(faults) > 0 ? std::format("Bad electrodes: {}.", list_faults(faults)) : unusable_reason;
  return average;
}

}  // namespace eit
