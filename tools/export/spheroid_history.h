#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "protocol/wire/wire.h"
#include "tools/export/curve.h"

namespace eit {

/// The course of each object through a sequence of spheroid fits, in bounded memory for each.
class SpheroidHistory {
 public:
  struct Track {
    Spheroid latest;
    double first_s = 0;
    double last_s = 0;
    std::size_t detection_count = 0;
    std::size_t last_fit_index = 0;
    bool latest_reliable = true;
    ThinnedCurve diameter_mm;  ///< Its margin is two standard deviations. It has gaps where the object was not found.
  };

  /// In order of time.
  void add(const wire::Spheroids& fit);

  [[nodiscard]] std::size_t fit_count() const { return fit_count_; }
  [[nodiscard]] std::size_t track_count() const { return tracks_.size(); }
  [[nodiscard]] const FlaggedIntervals& unreliable() const { return unreliable_; }

  /// The `max_count` tracks with the most detections, in order of id.
  [[nodiscard]] std::vector<const Track*> get_longest_tracks(std::size_t max_count) const;

 private:
  std::map<int, Track> tracks_;
  FlaggedIntervals unreliable_;
  std::size_t fit_count_ = 0;
};

}  // namespace eit
