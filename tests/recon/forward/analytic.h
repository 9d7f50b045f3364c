#pragma once

// Series solutions for point electrodes, in a medium of conductivity 1 and a vessel of radius 1.

#include <Eigen/Core>
#include <cmath>
#include <complex>
#include <numbers>

#include "protocol/types/sensor.h"

namespace eit::test {

/// A table's measurements, from the potential at an angle away from a unit source.
template <class Potential>
Eigen::VectorXd from_potential(const Sensor& sensor, const MeasurementTable& table, Potential potential) {
  std::vector<double> by_steps{0};
  for (int i = 1; i < sensor.electrodes; ++i)
    by_steps.push_back(potential(2 * std::numbers::pi * i / sensor.electrodes));
  const auto u = [&](int a, int b) { return by_steps[std::abs(a - b)]; };
  Eigen::VectorXd values(table.size());
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    const auto [source, sink, plus, minus] = table[i];
    values[i] = u(plus, source) - u(plus, sink) - u(minus, source) + u(minus, sink);
  }
  return values;
}

/// A disc with a concentric inclusion.
inline Eigen::VectorXd analytic_disc(const Sensor& sensor, const MeasurementTable& table, double radius = 0,
                                     double conductivity = 1) {
  return from_potential(sensor, table, [&](double angle) {
    double sum = -std::log(2 * std::sin(angle / 2));
    for (int n = 1; n < 60; ++n) {
      const double echo = (1 - conductivity) / (1 + conductivity) * std::pow(radius, 2 * n);
      sum += 2 * echo / (1 - echo) * std::cos(n * angle) / n;
    }
    return sum / std::numbers::pi;
  });
}

/// A well with floor electrodes: a cosine series in height, each term the free field and its echo from the wall.
inline Eigen::VectorXd analytic_well(const Sensor& sensor, const MeasurementTable& table) {
  const double height = sensor.radii(sensor.height_mm);
  const double ring = sensor.electrode_ring_mm / sensor.diameter_mm;
  return from_potential(sensor, table, [&](double angle) {
    const double chord = 2 * ring * std::sin(angle / 2);
    double sum = -std::log(chord * std::abs(1.0 - std::polar(ring * ring, angle)));
    for (int k = 1; k <= 6; ++k) {
      const double wave = k * std::numbers::pi / height;
      sum += 2 * std::cyl_bessel_k(0, wave * chord);
      for (int n = 0; n < 50; ++n) {
        const double echo = (std::cyl_bessel_k(std::abs(n - 1), wave) + std::cyl_bessel_k(n + 1, wave)) /
                            (std::cyl_bessel_i(std::abs(n - 1), wave) + std::cyl_bessel_i(n + 1, wave));
        sum += (n == 0 ? 2 : 4) * echo * std::pow(std::cyl_bessel_i(n, wave * ring), 2) * std::cos(n * angle);
      }
    }
    return sum / (2 * std::numbers::pi * height);
  });
}

}  // namespace eit::test
