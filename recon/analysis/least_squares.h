#pragma once

#include <functional>
#include <vector>

namespace eit {

/// From parameters to residuals, of which there are at least as many.
using ResidualFunction = std::function<std::vector<double>(const std::vector<double>&)>;

/// The local minimum of the sum of squared residuals, by Levenberg-Marquardt from `start`. The derivatives are central
/// differences, for parameters whose scale is about 1.
std::vector<double> minimize_squares(const ResidualFunction& compute_residuals, const std::vector<double>& start);

}  // namespace eit
