#pragma once

#include <algorithm>
#include <vector>

#include "recon/estimators/spheroids/object_fit.h"

namespace eit {

/// A fitted object that is to be reported.
struct TrackedObject {
  const FittedObject* object;
  int id;
  ObjectKind kind;
  bool is_significant;       ///< False for a spheroid that has faded into the noise.
  double moment_offset_mm3;  ///< To add to its real moments; see DepthStep.
};

/// A spheroid near the centre looks much like a change of depth, so the model's small error about a medium change
/// biases its moment. The spheroid itself does not jump, so its step is that bias. The bias stays, and goes as
/// evaporation undoes the change.
struct DepthStep {
  double offset_mm3 = 0;
  double log_depth_before = 0;
  double log_depth_after = 1;

  [[nodiscard]] double compute_offset(double log_depth) const {
    return offset_mm3 * std::clamp((log_depth - log_depth_before) / (log_depth_after - log_depth_before), 0.0, 1.0);
  }

  static void serialize(auto& self, auto& archive) {
    archive(self.offset_mm3, self.log_depth_before, self.log_depth_after);
  }
};

/// Follows objects over time, under constant ids. A spheroid that was once clear stays for as long as it fades
/// gradually, so that its diameter can be seen to fall to zero.
class TrackList {
 public:
  struct Options {
    /// z-scores: a track is confirmed, and its position and kind are updated, from the first; one that was never
    /// confirmed ends under the second; and a confirmed one has faded under the third.
    double confirming_z = 7;
    double keeping_z = 3;
    double faded_z = 2;
    /// Smaller objects are indistinguishable from a blemish on an electrode: they are fitted, and not reported.
    double min_diameter_mm = 0.3;
    /// The next two are fractions of the well's diameter.
    double creep_sd = 0.002;        ///< How far a spheroid at rest may be from its anchor.
    double max_displacement = 0.1;  ///< Between frame sets. A longer one is a jump.
    /// A DepthStep is this change of the logarithm of the depth between two frame sets, or more. A step of the moment
    /// counts as its bias up to this many standard deviations, in which the signature has this relative error.
    double min_depth_step = 0.03;
    double max_bias_sds = 3;
    double signature_step_sd = 0.015;
  };

  [[nodiscard]] bool is_empty() const { return tracks_.empty(); }

  /// The starting point of the next fit.
  [[nodiscard]] std::vector<FittedObject> predict_objects() const;

  /// `objects` must outlive the result, which is ordered by id.
  std::vector<TrackedObject> update(const std::vector<FittedObject>& objects, const Sensor& sensor,
                                    const SpectrumPrior& spectrum, double log_depth);

  static void serialize(auto& self, auto& archive) { archive(self.tracks_, self.last_id_, self.log_depth_); }

 private:
  struct Track {
    int id = 0;  ///< 0 until it is first reported.
    Ellipsoid ellipsoid;
    Eigen::VectorXd moment_mm3;
    double amplitude_sd_mm3 = 0;
    Anchor anchor;
    double anchor_signal = 0;  ///< The FittedObject::signal_norm that the anchor is from.
    double max_radius_mm = 0;
    ObjectKind kind = ObjectKind::kSpheroid;
    bool is_confirmed = false;
    DepthStep depth_step;

    static void serialize(auto& self, auto& archive) {
      archive(self.id, self.ellipsoid, self.moment_mm3, self.amplitude_sd_mm3, self.anchor, self.anchor_signal,
              self.max_radius_mm, self.kind, self.is_confirmed, self.depth_step);
    }
  };

  void update_depth_step(Track& track, const FittedObject& object, Eigen::Index amplitude_channel,
                         double log_depth) const;
  void update_track(Track& track, const FittedObject& object, const Sensor& sensor) const;
  [[nodiscard]] bool has_ended(const FittedObject& object) const;
  /// For each object, the index of its track, or -1.
  [[nodiscard]] std::vector<int> match_tracks(const std::vector<const FittedObject*>& objects,
                                              const Sensor& sensor) const;

  Options options_;
  std::vector<Track> tracks_;
  int last_id_ = 0;
  double log_depth_ = 0;  ///< Of the last frame set.
};

/// A sphere on the floor, to be drawn.
struct Sphere {
  Eigen::Vector2d center_mm;
  double radius_mm;
  std::vector<std::complex<double>> moment_mm3;  ///< By frequency.
};

/// The standard deviations hold the fit's, times `noise_excess`, the tissue's conductivity and the model's error.
Spheroid measure_spheroid(const TrackedObject& tracked, const SpectrumPrior& spectrum, double noise_excess);

}  // namespace eit
