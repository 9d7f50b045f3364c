#include <utility>

#include "tools/study/runs/case.h"

namespace eit {
namespace {

using enum Inclusion::Shape;

/// In the default sensor.
Inclusion object(Inclusion::Shape shape, double x_mm, double y_mm, double width_mm, double height_mm,
                 std::vector<double> conductivity) {
  const Sensor sensor;
  return {.shape = shape,
          .x = sensor.radii(x_mm),
          .y = sensor.radii(y_mm),
          .half_width = sensor.radii(width_mm / 2),
          .half_height = sensor.radii(height_mm / 2),
          .conductivity = std::move(conductivity)};
}

}  // namespace

std::vector<Case> paper_cases() {
  const std::vector<double> five{1e4, 2e4, 4e4, 6e4, 8e4};
  const Imaging against_lowest{.mode = Mode::kFrequencyDifference, .reference_hz = five.front()};
  return {{.name = "shapes",
           .frequencies_hz = five,
           .imaging = against_lowest,
           .scene = {{object(kTriangle, 0, 3.4, 4.4, 3.8, {0.5, 0.65, 0.75, 0.85, 0.95}),
                      object(kBox, -3.2, -1.8, 2.4, 4, {0.5, 0.6, 0.7, 0.8, 0.9}),
                      object(kEllipse, 3, -2.2, 3.4, 3.4, {0.5, 0.58, 0.66, 0.74, 0.82})}}},
          {.name = "repeated",
           .frequencies_hz = five,
           .same_noise = true,
           .imaging = against_lowest,
           .scene = {{object(kEllipse, -2.8, 2.2, 3.6, 3.6, {0.5, 0.8, 0.8, 0.8, 0.8}),
                      object(kEllipse, 2.6, -2.4, 3, 3, {0.5, 0.8, 0.8, 0.8, 0.8})}}},
          {.name = "contrast",
           .frequencies_hz = {1e4, 2e4, 4e4, 8e4},
           .scene = {{object(kEllipse, -2.4, 1.2, 6, 6, {0.7, 0.74, 0.78, 0.82}),
                      object(kBox, 2.4, -3.4, 2.6, 2.6, {0.4, 0.5, 0.6, 0.7}),
                      object(kEllipse, 4, 2.6, 1.6, 1.6, {0.1, 0.15, 0.2, 0.3})}}}};
}

}  // namespace eit
