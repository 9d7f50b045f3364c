#pragma once

#include <Eigen/Core>
#include <vector>

#include "protocol/types/imaging.h"
#include "recon/estimators/spheroids/spheroid_tracker.h"

namespace eit {

/// Adds each sphere to `change`, [pixel, frequency]: the imaged part of its admittivity less 1, averaged over the
/// layer.
void draw_spheres(const std::vector<Sphere>& spheres, const Sensor& sensor, const Imaging& imaging,
                  Eigen::MatrixXf& change);

}  // namespace eit
