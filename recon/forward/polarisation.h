#pragma once

#include <algorithm>
#include <complex>

/// Between a conductivity relative to the medium's and the *polarisation* of a small disc (in 2 dimensions) or sphere
/// (in 3) of it, which changes the voltages in proportion. It is 0 for the medium, with a slope of 1. Averages over
/// mixed cells are taken of it, by Maxwell Garnett's rule: those of the conductivity would let the better conductor
/// win.
namespace eit {

inline double polarisation(double conductivity, int dimensions = 2) {
  const double bounded = std::clamp(conductivity, 1e-4, 1e4);
  return dimensions * (bounded - 1) / (bounded + dimensions - 1);
}

/// For an admittivity, whose real part is positive.
inline std::complex<double> polarisation(std::complex<double> admittivity, int dimensions) {
  const std::complex<double> bounded(std::clamp(admittivity.real(), 1e-4, 1e4), admittivity.imag());
  return static_cast<double>(dimensions) * (bounded - 1.0) / (bounded + (dimensions - 1.0));
}

/// The conductivity less 1, for a real or complex number or an Eigen array.
template <typename Value>
Value change_of(const Value& polarisation, double dimensions = 2) {
  return polarisation * dimensions / (dimensions - polarisation);
}

inline double conductivity_of(double polarisation, int dimensions = 2) {
  return 1 + change_of(polarisation, dimensions);
}

}  // namespace eit
