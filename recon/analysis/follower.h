#pragma once

#include <string>
#include <vector>

#include "recon/analysis/blobs.h"
#include "recon/analysis/cover.h"

namespace eit {

/// An object, through time.
struct Track {
  std::string name;  ///< Empty until it has lasted long enough to be believed.
  Circle circle;     ///< Holds it with room to spare, and so changes seldom.
  Cover around;      ///< That circle's pixels.
  Cover body;        ///< Its own pixels, when it was last seen. Never empty.
  Circle core;       ///< Their centre, and the radius of a circle of their area.
  float sign = 0;    ///< 0 if not known.
  int seen = 0;      ///< Image sets running that showed it, up to a limit...
  int missed = 0;    ///< ... and that did not.
};

/// Gives blobs names that last. An object that fades stays listed, and two that merge share their blob.
class Follower {
 public:
  explicit Follower(Grid grid) : grid_(grid) {}

  /// Goes on following what an earlier one found.
  void adopt(std::string name, const Circle& circle);

  void update(const std::vector<Blob>& blobs);

  /// Fewer than kMaxRegions have a name.
  [[nodiscard]] const std::vector<Track>& tracks() const { return tracks_; }

  /// The pixels of a track's circle that no other named one is nearer to.
  [[nodiscard]] Cover territory(const Track& track) const;

 private:
  [[nodiscard]] double gap(const Circle& circle, int pixel) const;
  [[nodiscard]] std::vector<int> claimants(const Blob& blob, const std::vector<Cover>& bodies) const;
  void move(Track& track, Cover body) const;
  void name(Track& track);

  Grid grid_;
  std::vector<Track> tracks_;
  long long named_ = 0;
};

}  // namespace eit
