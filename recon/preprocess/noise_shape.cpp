#include "recon/preprocess/noise_shape.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "recon/forward/forward_operator.h"
#include "recon/math/median.h"
#include "recon/math/symmetric.h"

namespace eit {

Eigen::SparseMatrix<double> whiten_proportional_errors(const Eigen::VectorXd& uniform, const std::vector<int>& rows) {
  const Eigen::VectorXd weights = measurement_weights(uniform);
  Eigen::SparseMatrix<double> whitening(uniform.size(), uniform.size());
  whitening.reserve(Eigen::VectorXi::Ones(uniform.size()));
  for (const int row : rows) whitening.insert(row, row) = weights[row];
  whitening.makeCompressed();
  return whitening;
}

Eigen::SparseMatrix<double> whiten_reading_noise(const Eigen::VectorXd& uniform, const std::vector<int>& rows,
                                                 const MeasurementTable& table, bool is_single_ended) {
  // What no real reading is free of: an independent part, and one in proportion to the measurement.
  constexpr double kSharedFraction = 0.95;
  constexpr double kProportionalFraction = 0.05;
  const double variance = std::pow(median(measurement_weights(uniform)), -2);
  std::map<std::pair<int, int>, std::vector<int>> drives;
  for (const int row : rows) drives[{table[row].source, table[row].sink}].push_back(row);
  std::vector<Eigen::Triplet<double>> entries;
  for (const auto& [drive, own] : drives) {
    const Eigen::Index count = std::ssize(own);
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(count, count);
    for (Eigen::Index i = 0; i < count; ++i) {
      covariance(i, i) = variance + std::pow(kProportionalFraction * uniform[own[i]], 2);
      for (Eigen::Index j = 0; j < i && is_single_ended; ++j) {
        const Measurement &one = table[own[i]], &other = table[own[j]];
        if (one.plus == other.minus || one.minus == other.plus) covariance(i, j) = -kSharedFraction * variance / 2;
      }
    }
    const Eigen::MatrixXd block = compute_whitening(covariance);
    for (Eigen::Index i = 0; i < count; ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) entries.emplace_back(own[i], own[j], block(i, j));
    }
  }
  Eigen::SparseMatrix<double> whitening(uniform.size(), uniform.size());
  whitening.setFromTriplets(entries.begin(), entries.end());
  return whitening;
}

bool has_only_reading_noise(const Eigen::MatrixXcd& values, const std::vector<int>& rows,
                            const MeasurementTable& table) {
  constexpr std::size_t kMinPairCount = 16;
  constexpr double kMaxVarianceRatio = 3;
  std::map<Measurement, int> first_rows;
  std::vector<std::pair<double, double>> pairs;  // The size, and the squared error.
  for (const int row : rows) {
    const auto [first, is_new] = first_rows.emplace(canonical(table[row]), row);
    if (is_new) continue;
    const auto one = values.row(row), other = values.row(first->second);
    pairs.emplace_back(one.norm(), std::min((one - other).squaredNorm(), (one + other).squaredNorm()));
  }
  if (pairs.size() < kMinPairCount) return false;
  std::ranges::sort(pairs);
  const auto compute_variance = [](std::span<const std::pair<double, double>> part) {
    double sum = 0;
    for (const auto& [size, square] : part) sum += square;
    return sum / static_cast<double>(part.size());
  };
  return compute_variance(std::span(pairs).last(pairs.size() / 6)) <=
         kMaxVarianceRatio * compute_variance(std::span(pairs).first(pairs.size() / 2));
}

}  // namespace eit
