#pragma once

#include <Eigen/Core>
#include <functional>
#include <span>

namespace eit {

/// The contact impedance times the medium's conductivity, in electrode widths.
inline constexpr double kTypicalContact = 0.1;

/// The contact impedance under which `predict` best matches `sample`, whose sign and scale are free. It is one of a
/// few fixed steps between 0.003 and 10, and the typical one unless another is clearly better.
double fit_contact(std::span<const double> sample, const std::function<Eigen::VectorXd(double)>& predict);

}  // namespace eit
