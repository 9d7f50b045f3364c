#include "recon/analysis/follower.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <numbers>
#include <string_view>
#include <utility>

#include "protocol/types/trend.h"

namespace eit {
namespace {

constexpr std::string_view kPrefix = "object ";
/// A new object reaches this contrast in this many image sets running.
constexpr float kLeastNamedPeak = 0.02F;
constexpr int kProof = 3;
constexpr int kLongAgo = 1'000'000;
/// A circle is drawn this much wider than its object, and again when it is no longer between the other two.
constexpr double kRoom = 1.7;
constexpr double kLeastRoom = 1.25;
constexpr double kMostRoom = 3;
/// An object of one or two pixels spreads into their neighbours, below half of its peak.
constexpr double kMinReachPixels = 1.5;

bool has_name(const Track& track) { return !track.name.empty(); }

}  // namespace

double Follower::gap(const Circle& circle, int pixel) const {
  return circle.gap(grid_.x(pixel % grid_.size), grid_.y(pixel / grid_.size));
}

void Follower::adopt(std::string name, const Circle& circle) {
  if (name.empty() || tracks_.size() + 1 >= kMaxRegions) return;
  int number = 0;
  if (name.starts_with(kPrefix)) std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), number);
  named_ = std::max<long long>(named_, number);
  const Circle core{circle.x, circle.y, circle.radius / kRoom};
  tracks_.push_back({std::move(name), circle, cover_of(circle, grid_), cover_of(core, grid_), core});
}

/// The tracks whose centres lie in the blob; else the nearest whose circle holds its summit. Each has one blob at most.
std::vector<int> Follower::claimants(const Blob& blob, const std::vector<Cover>& bodies) const {
  const int summit = blob.pixels.front();
  std::vector<int> within, near;
  for (int k = 0; k < std::ssize(tracks_); ++k) {
    const Track& track = tracks_[k];
    if (!bodies[k].empty() || track.sign * blob.peak < 0) continue;
    const Circle centre{track.core.x, track.core.y, 2.0 / grid_.size};
    // One that has faded must not take a part of what later grows over its place.
    if (has_name(track) && track.missed <= kProof &&
        std::ranges::any_of(blob.pixels, [&](int pixel) { return gap(centre, pixel) < 0; })) {
      within.push_back(k);
    } else if (gap(track.circle, summit) < 0) {
      near.push_back(k);
    }
  }
  if (!within.empty() || near.empty()) return within;
  return {std::ranges::min(near, {}, [&](int k) { return gap(tracks_[k].core, summit); })};
}

void Follower::move(Track& track, Cover body) const {
  const auto count = static_cast<double>(body.size());
  Circle centre;
  for (const Share& share : body) {
    centre.x += grid_.x(share.pixel % grid_.size) / count;
    centre.y += grid_.y(share.pixel / grid_.size) / count;
  }
  const auto reach_from = [&](const Circle& from) {
    double reach = 0;
    for (const Share& share : body) reach = std::max(reach, gap({from.x, from.y}, share.pixel));
    return std::max(reach + 1.0 / grid_.size, kMinReachPixels * 2 / grid_.size);
  };
  const double reach = reach_from(centre), room = track.circle.radius - reach_from(track.circle);
  if (room < (kLeastRoom - 1) * reach || track.circle.radius > kMostRoom * reach) {
    track.circle = {centre.x, centre.y, std::min(2.0, kRoom * reach)};
    track.around.clear();
  }
  track.core = {centre.x, centre.y, std::sqrt(count / std::numbers::pi) * 2 / grid_.size};
  track.body = std::move(body);
}

/// If another vanished just as this one appeared, it has jumped here.
void Follower::name(Track& track) {
  const auto vanished = std::ranges::find_if(tracks_, [&](const Track& other) {
    return has_name(other) && other.sign * track.sign >= 0 && other.missed > 0 && other.missed <= 2 * kProof;
  });
  if (vanished != tracks_.end()) {
    track.name = vanished->name;
    *vanished = std::exchange(track, {.missed = 1});
    return;
  }
  if (std::ranges::count_if(tracks_, has_name) + 1 >= std::ptrdiff_t{kMaxRegions}) {
    Track& oldest = *std::ranges::max_element(tracks_, {}, &Track::missed);
    if (!has_name(oldest) || oldest.missed <= kProof) return;
    oldest.name.clear();
  }
  track.name = std::format("{}{}", kPrefix, ++named_);
}

void Follower::update(const std::vector<Blob>& blobs) {
  std::vector<Cover> bodies(tracks_.size());
  for (const Blob& blob : blobs) {
    // What covers half of the sensor is a layer.
    if (std::ssize(blob.pixels) > grid_.size * grid_.size * 2 / 5) continue;
    std::vector<int> owners = claimants(blob, bodies);
    const bool faint = !blob.is_measured && std::abs(blob.peak) < kLeastNamedPeak;
    if (owners.empty()) {
      if (faint || tracks_.size() >= 2 * kMaxRegions) continue;
      owners.push_back(static_cast<int>(tracks_.size()));
      tracks_.emplace_back();
      bodies.emplace_back();
    }
    if (faint && !has_name(tracks_[owners.front()])) continue;
    for (const int k : owners) tracks_[k].sign = std::copysign(1.0F, blob.peak);
    for (const int pixel : blob.pixels) {
      bodies[std::ranges::min(owners, {}, [&](int k) { return gap(tracks_[k].core, pixel); })].push_back({pixel, 1});
    }
  }
  for (std::size_t k = 0; k < tracks_.size(); ++k) {
    Track& track = tracks_[k];
    const bool seen = !bodies[k].empty();
    track.seen = seen ? std::min(track.seen + 1, kProof) : 0;
    track.missed = seen ? 0 : std::min(track.missed + 1, kLongAgo);
    if (seen) move(track, std::move(bodies[k]));
  }
  for (Track& track : tracks_) {
    if (!has_name(track) && track.seen == kProof) name(track);
  }
  std::erase_if(tracks_, [](const Track& track) { return !has_name(track) && track.missed > 0; });
  for (Track& track : tracks_) {
    if (has_name(track) && track.around.empty()) track.around = cover_of(track.circle, grid_);
  }
}

Cover Follower::territory(const Track& track) const {
  Cover cover = track.around;
  for (const Track& other : tracks_) {
    const bool apart = track.circle.gap(other.circle.x, other.circle.y) > other.circle.radius;
    if (&other == &track || !has_name(other) || apart || (other.missed > 0 && track.missed == 0)) continue;
    const bool yields = track.missed > 0 && other.missed == 0;
    std::erase_if(cover, [&](const Share& share) {
      return gap(other.circle, share.pixel) < 0 &&
             (yields || gap(other.core, share.pixel) < gap(track.core, share.pixel));
    });
  }
  return cover;
}

}  // namespace eit
