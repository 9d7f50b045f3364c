#include "recon/estimators/spheroids/spheroid_tracker.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>

namespace eit {
namespace {

/// Of a volume: the error of the signature's scale, most of it from that of the depth.
constexpr double kVolumeModelSd = 0.05;

/// True if `object` lies in or beside a stronger irregular one, and so is a part of it.
bool is_fragment(const FittedObject& object, const std::vector<FittedObject>& objects) {
  return std::ranges::any_of(objects, [&](const FittedObject& other) {
    if (other.kind != ObjectKind::kIrregular || other.signal_norm <= object.signal_norm) return false;
    const double distance = (other.ellipsoid.get_center_mm() - object.ellipsoid.get_center_mm()).norm();
    // For a sphere this is its diameter. A flat part of a wide object reaches further.
    const double own_extent_mm = std::numbers::sqrt2 * object.ellipsoid.compute_outline().norm();
    return distance < other.ellipsoid.compute_outline().norm() + own_extent_mm;
  });
}

}  // namespace

std::vector<FittedObject> TrackList::predict_objects() const {
  std::vector<FittedObject> objects;
  objects.reserve(tracks_.size());
  for (const Track& track : tracks_) {
    objects.push_back({.ellipsoid = track.ellipsoid,
                       .moment_mm3 = track.moment_mm3,
                       .anchor = track.anchor,
                       .min_radius_mm = track.max_radius_mm,
                       .track_index = static_cast<int>(objects.size()),
                       .amplitude_sd_mm3 = track.amplitude_sd_mm3,
                       .kind = track.kind});
  }
  return objects;
}

bool TrackList::has_ended(const FittedObject& object) const {
  if (!object.moment_mm3.allFinite() || !std::isfinite(object.z_score)) return true;
  if (object.track_index < 0) return false;
  const Track& track = tracks_[object.track_index];
  if (!track.is_confirmed || track.kind != ObjectKind::kSpheroid) return std::abs(object.z_score) < options_.keeping_z;
  // What vanishes in one step was taken out or has moved. A full list gives up its faded tracks too.
  const double previous_z = track.moment_mm3.cwiseAbs().maxCoeff() / object.amplitude_sd_mm3;
  return object.z_score < options_.faded_z &&
         (previous_z > 2 * options_.confirming_z || tracks_.size() >= kMaxSpheroids);
}

std::vector<int> TrackList::match_tracks(const std::vector<const FittedObject*>& objects, const Sensor& sensor) const {
  std::vector<std::tuple<double, int, int>> pairs;
  for (int object = 0; object < std::ssize(objects); ++object) {
    for (int track = 0; track < std::ssize(tracks_); ++track) {
      const double distance = (objects[object]->ellipsoid.get_center_mm() - tracks_[track].anchor.center_mm).norm();
      // A spheroid that vanishes as another appears has jumped there.
      const bool may_jump = tracks_[track].is_confirmed && objects[object]->kind == tracks_[track].kind;
      if (objects[object]->track_index == track) {
        pairs.emplace_back(-1, object, track);
      } else if (may_jump || distance < options_.max_displacement * sensor.diameter_mm) {
        pairs.emplace_back(distance, object, track);
      }
    }
  }
  std::ranges::sort(pairs);
  std::vector<int> matches(objects.size(), -1);
  for (const auto& [distance, object, track] : pairs) {
    if (matches[object] < 0 && !std::ranges::contains(matches, track)) matches[object] = track;
  }
  return matches;
}

void TrackList::update_track(Track& track, const FittedObject& object, const Sensor& sensor) const {
  constexpr double kMovedChiSquare = 16;
  const bool is_clear = std::abs(object.z_score) > options_.confirming_z;
  const Eigen::Vector2d center = object.ellipsoid.get_center_mm(), shift = center - track.anchor.center_mm;
  const bool is_new = track.anchor_signal == 0 || shift.norm() > 2 * object.ellipsoid.radius_mm;
  // Successive frame sets share their drift, so their positions are not averaged: the anchor is the most exact one.
  if (is_new || object.signal_norm > track.anchor_signal ||
      (is_clear && shift.dot(track.anchor.precision * shift) > kMovedChiSquare)) {
    const Eigen::Matrix2d creep = std::pow(options_.creep_sd * sensor.diameter_mm, 2) * Eigen::Matrix2d::Identity();
    track.anchor = {center, (object.position_covariance + creep).inverse()};
    track.anchor_signal = object.signal_norm;
  }
  // Dead tissue has as little dispersion as a bubble, so a spheroid does not become one.
  const bool has_died = track.is_confirmed && track.kind == ObjectKind::kSpheroid && object.kind == ObjectKind::kBubble;
  if (is_new || (is_clear && !has_died)) track.kind = object.kind;
  if (is_new || track.kind != ObjectKind::kSpheroid) {
    track.max_radius_mm = 0;
    track.depth_step = {};
  }
  if (is_clear && track.kind == ObjectKind::kSpheroid) {
    // That of a lower bound on the volume, so that noise does not ratchet it up.
    const double radius_mm = object.ellipsoid.radius_mm * std::cbrt(1 - 3 / std::abs(object.z_score));
    track.max_radius_mm = std::max(track.max_radius_mm, radius_mm);
  }
  track.ellipsoid = object.ellipsoid;
  track.moment_mm3 = object.moment_mm3;
  track.amplitude_sd_mm3 = object.amplitude_sd_mm3;
}

void TrackList::update_depth_step(Track& track, const FittedObject& object, Eigen::Index amplitude_channel,
                                  double log_depth) const {
  if (!track.is_confirmed || std::abs(log_depth - log_depth_) < options_.min_depth_step) return;
  const double amplitude = object.moment_mm3[amplitude_channel], kept = track.depth_step.compute_offset(log_depth);
  const double step =
      amplitude + kept - track.moment_mm3[amplitude_channel] - track.depth_step.compute_offset(log_depth_);
  const double limit =
      options_.max_bias_sds * std::hypot(object.amplitude_sd_mm3, options_.signature_step_sd * amplitude);
  track.depth_step = {kept - step / (1 + std::pow(step / limit, 4)), log_depth_, log_depth};
}

std::vector<TrackedObject> TrackList::update(const std::vector<FittedObject>& objects, const Sensor& sensor,
                                             const SpectrumPrior& spectrum, double log_depth) {
  std::vector<const FittedObject*> remaining;
  for (const FittedObject& object : objects) {
    if (!has_ended(object)) remaining.push_back(&object);
  }
  const std::vector<int> matches = match_tracks(remaining, sensor);
  std::vector<Track> tracks;
  std::vector<TrackedObject> reported;
  for (std::size_t index = 0; index < remaining.size(); ++index) {
    const FittedObject& object = *remaining[index];
    Track& track = tracks.emplace_back(matches[index] < 0 ? Track{} : tracks_[matches[index]]);
    update_depth_step(track, object, spectrum.amplitude_channel, log_depth);
    update_track(track, object, sensor);
    const bool is_large = 2 * object.ellipsoid.radius_mm >= options_.min_diameter_mm;
    if ((track.id == 0 && !is_large) || is_fragment(object, objects)) continue;
    if (track.id == 0) track.id = ++last_id_;
    track.is_confirmed = track.is_confirmed || std::abs(object.z_score) > options_.confirming_z;
    reported.push_back(
        {&object, track.id, track.kind, object.z_score > options_.faded_z, track.depth_step.compute_offset(log_depth)});
  }
  tracks_ = std::move(tracks);
  log_depth_ = log_depth;
  std::ranges::sort(reported, {}, &TrackedObject::id);
  return reported;
}

Spheroid measure_spheroid(const TrackedObject& tracked, const SpectrumPrior& spectrum, double noise_excess) {
  const FittedObject& object = *tracked.object;
  const Eigen::Vector2d center = object.ellipsoid.get_center_mm();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  Spheroid result{tracked.id, tracked.kind, center.x(), center.y(), kNan, kNan, kNan, kNan};
  const Eigen::Index count = object.moment_mm3.size() / 2;
  for (Eigen::Index f = 0; f < count; ++f)
    result.moment_mm3.emplace_back(object.moment_mm3[f] + tracked.moment_offset_mm3, object.moment_mm3[count + f]);
  if (tracked.kind != ObjectKind::kSpheroid) return result;

  const double volume =
      std::max(0.0, result.moment_mm3[spectrum.amplitude_channel].real() / spectrum.living_polarization);
  const double sd = std::hypot(noise_excess * object.amplitude_sd_mm3 / spectrum.living_polarization,
                               volume * spectrum.living_relative_sd, volume * kVolumeModelSd);
  result.volume_mm3 = volume;
  result.volume_sd_mm3 = sd;
  result.diameter_mm = 2 * compute_sphere_radius(volume);
  // Half of the interval that the volume's maps to, which stays finite at a volume of 0.
  result.diameter_sd_mm = compute_sphere_radius(volume + sd) - compute_sphere_radius(std::max(0.0, volume - sd));
  return result;
}

}  // namespace eit
