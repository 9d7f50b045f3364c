#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "protocol/types/health.h"
#include "recon/preprocess/health/exclusions.h"

namespace eit {

/// What was bad at any time in a run.
class HealthSummary {
 public:
  /// Of the next frame set.
  void add(const Health& health, const Exclusions& exclusions);

  [[nodiscard]] const std::vector<double>& untrusted_hz() const { return ever_.untrusted_hz; }

  /// A line for each fault of each electrode and for each noisy pair, and one each for the missing measurements and the
  /// frequencies; empty if all was well.
  [[nodiscard]] std::string text() const;

 private:
  struct Span {
    std::size_t first = 0;  ///< From 1.
    std::size_t last = 0;
    std::size_t count = 0;

    void add(std::size_t frame_number);
    [[nodiscard]] std::string format_frames() const;
  };

  std::size_t frames_ = 0;
  std::map<std::pair<int, Fault>, Span> spans_;
  std::map<NoisyPair, Span> noisy_spans_;
  Span missing_span_;
  std::size_t min_missing_count_ = 0;  ///< These two are over the frame sets of `missing_span_`.
  std::size_t max_missing_count_ = 0;
  Health ever_;
};

}  // namespace eit
