#pragma once

#include "recon/forward/mesh.h"
#include "recon/forward/scene.h"

namespace eit {

/// Moves the nodes of the sensor's nominal `mesh` to the depth, meniscus, tilt and electrode positions of `scene`. The
/// connectivity stays, so the discretisation error cancels between two scenes. The surface solves the linearised
/// Young-Laplace equation.
Mesh deform_mesh(Mesh mesh, const Sensor& sensor, const Scene& scene);

/// [electrode, frequency], in electrode widths of the scene's medium. `resistive_contact` is in those of the
/// baseline's.
Eigen::MatrixXcd compute_contacts(const Sensor& sensor, const std::vector<double>& frequencies_hz, const Scene& scene,
                                  double resistive_contact);

}  // namespace eit
