#include "recon/estimators/background.h"

#include <cmath>

#include "recon/math/dense.h"

namespace eit {

float estimate_background_shift(const Eigen::Ref<const Eigen::VectorXf>& cells, const Eigen::VectorXf& weights,
                                const BackgroundModel& model) {
  constexpr int kBinsPerKnee = 4;
  constexpr int kMaxBin = 16 * kBinsPerKnee;
  constexpr int kBinCount = 2 * kMaxBin + 1;
  static const Eigen::VectorXd kPenalties =
      (Eigen::ArrayXd::LinSpaced(4 * kMaxBin + 1, -2 * kMaxBin, 2 * kMaxBin) / kBinsPerKnee).square().log1p();
  const float bin_width = model.knee / kBinsPerKnee;
  // Adjacent cells fall into one bin, so each has a column of its own, and its sum need not wait for the other's.
  constexpr int kColumnCount = 4;
  Eigen::Matrix<float, kBinCount, kColumnCount> histograms = decltype(histograms)::Zero();
  const Eigen::ArrayXf positions = cells.array() * (1 / bin_width) + kMaxBin;
  for (Eigen::Index cell = 0; cell < cells.size(); ++cell) {
    const float position = positions[cell];
    if (std::isnan(position) || position < 0 || position >= kBinCount - 1) continue;
    const auto bin = static_cast<int>(position);
    const float fraction = position - static_cast<float>(bin);
    histograms(bin, cell % kColumnCount) += weights[cell] * (1 - fraction);
    histograms(bin + 1, cell % kColumnCount) += weights[cell] * fraction;
  }
  const Eigen::ArrayXf shifts = Eigen::ArrayXf::LinSpaced(kBinCount, -kMaxBin, kMaxBin) * bin_width;
  Eigen::ArrayXf costs = ((model.log_medium - shifts) / BackgroundModel::kMediumScale).square().log1p();
  const auto hankel_matrix = Eigen::MatrixXd::Map(kPenalties.data(), kBinCount, kBinCount, Eigen::OuterStride<>(1));
  const Eigen::VectorXd histogram = histograms.rowwise().sum().cast<double>();
  costs += model.sample_count * multiply(hankel_matrix, histogram).array().cast<float>();
  const Eigen::ArrayXf posterior = (costs.minCoeff() - costs).max(-40).exp();
  return (posterior * shifts).sum() / posterior.sum();
}

}  // namespace eit
