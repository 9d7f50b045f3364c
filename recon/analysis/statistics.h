#pragma once

#include <cstddef>
#include <span>

namespace eit {

struct SampleStatistics {
  std::size_t count = 0;
  double mean = 0;
  double sd = 0;      ///< With count - 1 degrees of freedom; NaN for one value.
  double margin = 0;  ///< The half-width of the mean's 95% confidence interval; NaN for one value.
};

/// `values` must not be empty.
SampleStatistics compute_statistics(std::span<const double> values);

/// The 97.5th percentile of Student's t distribution; NaN for 0 degrees of freedom.
double compute_t_quantile(std::size_t degrees_of_freedom);

/// The argument at which `is_inside` changes, to a millionth of the range. It must hold at `inside`, and not at
/// `outside`.
template <class Predicate>
double bisect(double inside, double outside, Predicate is_inside) {
  for (int iteration = 0; iteration < 20; ++iteration) {
    const double middle = (inside + outside) / 2;
    (is_inside(middle) ? inside : outside) = middle;
  }
  return inside;
}

}  // namespace eit
