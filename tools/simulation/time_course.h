#pragma once

#include <optional>
#include <vector>

#include "recon/forward/realistic_well.h"
#include "recon/forward/tissue.h"

namespace eit {

/// Simulator's `contact` for a RealisticWell, whose electrodes supply the rest of the contact impedance.
inline constexpr double kRealisticWellContact = 0.01;

/// From `time_h` on, viability decays exponentially to `final_viability` times its initial value, and the growth rate
/// is multiplied by `final_viability`.
struct Dose {
  double time_h = 0;
  double final_viability = 0;
  double time_constant_h = 8;
};

/// Relative steps at `time_h`. The conductivity's decays with the time constant `recovery_h`; the depth's is permanent.
struct MediumChange {
  double time_h = 0;
  double conductivity_step = -0.1;
  double depth_step = 0.08;
  double recovery_h = 6;
};

/// With `tissue`, which then supplies the admittivity, an object responds to the dose. Without it, it is constant.
struct CultureObject {
  Inclusion inclusion;
  std::optional<Tissue> tissue;

  [[nodiscard]] bool is_spheroid() const { return tissue && inclusion.shape == Inclusion::Shape::kSphere; }
};

/// A culture as a function of the hours since its baseline. The defaults give a constant scene in an ideal sensor.
struct TimeCourse {
  std::vector<double> frequencies_hz;
  std::vector<CultureObject> objects;  ///< At 0 h.
  std::optional<RealisticWell> well;
  std::optional<double> doubling_time_h;  ///< Of each spheroid's volume.
  std::optional<Dose> dose;
  std::optional<MediumChange> medium_change;

  /// `objects`, with their size, viability and admittivity at `hours`.
  [[nodiscard]] std::vector<CultureObject> compute_objects(double hours) const;

  /// The sensor and the medium, without the objects.
  [[nodiscard]] Scene compute_empty_scene(double hours) const;

  [[nodiscard]] Scene compute_scene(double hours) const;
};

}  // namespace eit
