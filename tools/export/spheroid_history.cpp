#include "tools/export/spheroid_history.h"

#include <algorithm>
#include <limits>

namespace eit {

void SpheroidHistory::add(const wire::Spheroids& fit) {
  unreliable_.add(fit.elapsed_s, !fit.reliable);
  for (const Spheroid& object : fit.spheroids) {
    Track& track = tracks_[object.id];
    if (track.detection_count++ == 0) {
      track.first_s = fit.elapsed_s;
    } else {
      // One missing value for each missed fit, so that thinning keeps a long gap.
      for (std::size_t index = track.last_fit_index + 1; index < fit_count_; ++index) {
        track.diameter_mm.add(track.last_s, std::numeric_limits<double>::quiet_NaN());
      }
    }
    track.diameter_mm.add(fit.elapsed_s, object.diameter_mm, 2 * object.diameter_sd_mm);
    track.latest = object;
    track.latest_reliable = fit.reliable;
    track.last_s = fit.elapsed_s;
    track.last_fit_index = fit_count_;
  }
  ++fit_count_;
}

std::vector<const SpheroidHistory::Track*> SpheroidHistory::get_longest_tracks(std::size_t max_count) const {
  std::vector<const Track*> longest;
  longest.reserve(tracks_.size());
  for (const auto& [id, track] : tracks_) longest.push_back(&track);
  std::ranges::stable_sort(longest, std::greater(), &Track::detection_count);
  longest.resize(std::min(longest.size(), max_count));
  std::ranges::sort(longest, {}, [](const Track* track) { return track->latest.id; });
  return longest;
}

}  // namespace eit
