#pragma once

#include <complex>
#include <vector>

#include "recon/forward/polarisation.h"

namespace eit {

/// Cole-Cole tissue. Conductivities are relative to the medium's.
struct Tissue {
  double low_conductivity = 0.17;  ///< At low frequency, where the membranes insulate.
  double high_conductivity = 0.7;
  double center_hz = 350e3;
  double exponent = 0.85;
  double dead_conductivity = 0.9;
  double viability = 1;  ///< The living fraction of the volume.

  [[nodiscard]] std::complex<double> compute_admittivity(double frequency_hz) const {
    const std::complex<double> relaxation = std::pow(std::complex<double>(0, frequency_hz / center_hz), exponent);
    const std::complex<double> living = high_conductivity + (low_conductivity - high_conductivity) / (1.0 + relaxation);
    return viability * living + (1 - viability) * dead_conductivity;
  }

  [[nodiscard]] std::vector<std::complex<double>> compute_spectrum(const std::vector<double>& frequencies_hz) const {
    std::vector<std::complex<double>> spectrum;
    spectrum.reserve(frequencies_hz.size());
    for (const double hz : frequencies_hz) spectrum.push_back(compute_admittivity(hz));
    return spectrum;
  }

  /// The volume of fully living tissue that gives the same signal at low frequency, over this tissue's own volume.
  [[nodiscard]] double compute_living_fraction() const {
    return polarisation(compute_admittivity(0).real(), 3) / polarisation(low_conductivity, 3);
  }
};

}  // namespace eit
