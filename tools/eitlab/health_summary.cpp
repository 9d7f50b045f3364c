#include "tools/eitlab/health_summary.h"

#include <algorithm>
#include <format>

#include "tools/eitlab/count_text.h"

namespace eit {

void HealthSummary::Span::add(std::size_t frame_number) {
  if (count++ == 0) first = frame_number;
  last = frame_number;
}

std::string HealthSummary::Span::format_frames() const {
  return count == 1 ? std::format("frame {}", first) : std::format("{} of the frames {} to {}", count, first, last);
}

void HealthSummary::add(const Health& health, const Exclusions& exclusions) {
  ++frames_;
  for (int electrode = 0; electrode < std::ssize(health.faults); ++electrode) {
    if (health.faults[electrode] != Fault::kNone) spans_[{electrode, health.faults[electrode]}].add(frames_);
  }
  for (const NoisyPair& pair : exclusions.noisy_pairs) noisy_spans_[pair].add(frames_);
  if (const std::size_t count = exclusions.missing_rows.size(); count > 0) {
    min_missing_count_ = missing_span_.count == 0 ? count : std::min(min_missing_count_, count);
    max_missing_count_ = std::max(max_missing_count_, count);
    missing_span_.add(frames_);
  }
  std::vector<double>& all = ever_.untrusted_hz;
  for (const double hz : health.untrusted_hz) {
    if (!std::ranges::binary_search(all, hz)) all.insert(std::ranges::upper_bound(all, hz), hz);
  }
  ever_.no_frequency_trusted = ever_.no_frequency_trusted || health.no_frequency_trusted;
}

std::string HealthSummary::text() const {
  std::string text;
  for (const auto& [key, span] : spans_) {
    text += std::format("Electrode {} is bad ({}), and left out, in {}.\n", key.first + 1, name_of(key.second),
                        span.format_frames());
  }
  for (const auto& [pair, span] : noisy_spans_) {
    text += std::format("{} {}-{} is noisy, and left out, in {}.\n",
                        pair.role == NoisyPair::Role::kDrive ? "Drive" : "Measurement pair", pair.electrodes.first + 1,
                        pair.electrodes.second + 1, span.format_frames());
  }
  if (missing_span_.count > 0) {
    const std::string lower = min_missing_count_ < max_missing_count_ ? std::format("{} to ", min_missing_count_) : "";
    text += std::format("{}{} missing, and left out, in {}.\n", lower,
                        format_count(max_missing_count_, "measurement") + (max_missing_count_ == 1 ? " is" : " are"),
                        missing_span_.format_frames());
  }
  // The cause is left to FitSummary, which tests it.
  if (ever_.no_frequency_trusted) return text + "No frequency fits the model.\n";
  return ever_.untrusted_hz.empty() ? text : text + ever_.trust_text() + '\n';
}

}  // namespace eit
