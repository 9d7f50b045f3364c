#include "recon/analysis/least_squares.h"

#include <algorithm>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace eit {
namespace {

/// This file is compiled with little optimisation. With long double it shares no template instance with the rest of
/// the program, so the linker cannot choose one of its slow ones for them.
class LeastSquaresFunctor : public Eigen::DenseFunctor<long double> {
 public:
  LeastSquaresFunctor(const ResidualFunction& compute_residuals, const std::vector<double>& start)
      : DenseFunctor(static_cast<int>(start.size()), static_cast<int>(compute_residuals(start).size())),
        compute_residuals_(compute_residuals) {}

  int operator()(const InputType& parameters, ValueType& residuals) const {
    std::ranges::copy(compute_residuals_({parameters.data(), parameters.data() + inputs()}), residuals.data());
    return 0;
  }

  /// The step of Eigen's NumericalDiff is relative, so it vanishes for a parameter near 0.
  int df(const InputType& parameters, JacobianType& jacobian) const {
    constexpr double kStep = 1e-5;
    for (int column = 0; column < inputs(); ++column) {
      std::vector<double> shifted(parameters.data(), parameters.data() + inputs());
      shifted[column] += kStep;
      const std::vector<double> above = compute_residuals_(shifted);
      shifted[column] -= 2 * kStep;
      const std::vector<double> below = compute_residuals_(shifted);
      for (int row = 0; row < values(); ++row) jacobian(row, column) = (above[row] - below[row]) / (2 * kStep);
    }
    return 0;
  }

 private:
  const ResidualFunction& compute_residuals_;
};

}  // namespace

std::vector<double> minimize_squares(const ResidualFunction& compute_residuals, const std::vector<double>& start) {
  LeastSquaresFunctor functor(compute_residuals, start);
  LeastSquaresFunctor::InputType parameters(functor.inputs());
  std::ranges::copy(start, parameters.data());
  Eigen::LevenbergMarquardt<LeastSquaresFunctor> solver(functor);
  solver.setFtol(1e-9);
  solver.setXtol(1e-8);
  solver.setFactor(1);  // Bounds the first step to the size of the parameters.
  solver.setMaxfev(100);
  solver.minimize(parameters);
  return {parameters.data(), parameters.data() + parameters.size()};
}

}  // namespace eit
