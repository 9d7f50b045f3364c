#pragma once

#include <algorithm>
#include <format>
#include <set>
#include <string>
#include <vector>

#include "protocol/recording/contents.h"
#include "recon/pipeline.h"

namespace eit {

/// Gives a pipeline the baseline that a recording stores for each frame.
class StoredBaselines {
 public:
  /// By first frame; at least one.
  explicit StoredBaselines(std::vector<StoredBaseline> baselines) : baselines_(std::move(baselines)) {}

  /// Returns the one that now applies.
  const StoredBaseline& apply(Pipeline& pipeline, std::uint64_t frame) {
    const auto next =
        std::ranges::upper_bound(baselines_.begin() + 1, baselines_.end(), frame, {}, &StoredBaseline::first_frame);
    const StoredBaseline& selected = *(next - 1);
    if (&selected == current_) return selected;
    pipeline.set_baseline(selected.baseline);
    current_ = &selected;
    used_.insert(selected.id);
    return selected;
  }

  /// Those applied so far, to follow "The baseline is".
  [[nodiscard]] std::string text() const {
    if (used_.size() == 1) return std::format("the one that the recording stores, {}", *used_.begin());
    return std::format("the one that the recording stores for each frame, {} in all", used_.size());
  }

 private:
  std::vector<StoredBaseline> baselines_;
  const StoredBaseline* current_ = nullptr;
  std::set<std::string> used_;
};

}  // namespace eit
