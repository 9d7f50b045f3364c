#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <vector>

namespace eit {

/// The upper one, if their number is even. There must be at least one value, and no NaN.
inline double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

template <typename Vector>
double median(const Eigen::DenseBase<Vector>& vector) {
  std::vector<double> values(vector.size());
  Eigen::Map<Eigen::VectorXd>(values.data(), vector.size()) = vector.template cast<double>();
  return median(std::move(values));
}

}  // namespace eit
