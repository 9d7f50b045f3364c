#pragma once

#include <complex>
#include <vector>

namespace eit {

/// An object in the medium. Lengths are in sensor radii. In a well, flat shapes fill the imaged layer, and a sphere of
/// radius `half_width` rests on the floor; in a disc, a sphere is a circle. A triangle points up before it is turned.
struct Inclusion {
  enum class Shape { kEllipse, kBox, kTriangle, kSphere };

  Shape shape = Shape::kEllipse;
  double x = 0;
  double y = 0;
  double half_width = 0.2;
  double half_height = 0.2;
  double angle_rad = 0;
  std::vector<double> conductivity;  ///< Relative to the medium, at each frequency.
  double top = 1;                    ///< The share of the imaged layer that a flat shape fills, from the floor up.
  std::vector<double> susceptance;   ///< The imaginary part of the relative admittivity; empty for 0.

  void set_admittivity(const std::vector<std::complex<double>>& spectrum) {
    conductivity.clear();
    susceptance.clear();
    for (const std::complex<double> value : spectrum) {
      conductivity.push_back(value.real());
      susceptance.push_back(value.imag());
    }
  }
};

/// Impedances are given as the thickness of baseline medium that has the same impedance per area.
struct ElectrodeState {
  double tangential_offset_mm = 0;  ///< Counter-clockwise.
  double normal_offset_mm = 0;      ///< Outwards on the floor; of the tip, upwards, on a well's wall.
  double polarization_mm = 0;       ///< The magnitude of a constant-phase element, at kPolarizationReferenceHz.
  double film_mm = 0;               ///< A resistance in series.
  std::complex<double> gain = 1;    ///< Of the channel that reads it.

  bool operator==(const ElectrodeState&) const = default;
};

inline constexpr double kPolarizationReferenceHz = 1e4;

/// How a real sensor and instrument deviate from their description. The defaults are ideal.
struct Imperfections {
  double meniscus = 0;  ///< The cotangent of the contact angle. This and the next three apply to wells.
  double capillary_length_mm = 2.7;
  double tilt_x_rad = 0;
  double tilt_y_rad = 0;
  double polarization_exponent = 0.85;
  std::vector<ElectrodeState> electrodes;             ///< Empty, or by electrode.
  std::vector<std::complex<double>> frequency_gains;  ///< Empty, or by frequency.

  bool operator==(const Imperfections&) const = default;
};

struct Scene {
  std::vector<Inclusion> inclusions;  ///< Later ones cover earlier ones.
  double medium = 1;                  ///< Scales every conductivity, but not the contact impedance.
  double depth = 1;                   ///< Scales the mean height of a well's liquid. What it leaves dry is cut off.
  double contact = 1;                 ///< Scales the simulator's resistive contact impedance.
  Imperfections imperfections;
};

}  // namespace eit
