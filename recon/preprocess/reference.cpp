#include "recon/preprocess/reference.h"

#include <numeric>

#include "recon/math/median.h"

namespace eit {
namespace {

/// The larger half of `rows`, going by the model.
std::vector<int> select_large_rows(const Eigen::VectorXd& uniform, std::vector<int> rows) {
  const double typical = median(uniform(rows).cwiseAbs());
  std::erase_if(rows, [&](int row) { return std::abs(uniform[row]) < typical; });
  return rows;
}

std::complex<double> compute_median_ratio(const Eigen::VectorXcd& values, const Eigen::VectorXcd& base,
                                          const std::vector<int>& rows) {
  const Eigen::ArrayXcd divisors = base(rows);
  const Eigen::ArrayXcd ratios = values(rows).array() * divisors.conjugate() * (divisors.abs2() + 1e-60).inverse();
  if (!ratios.allFinite()) return 0;
  return {median(ratios.real()), median(ratios.imag())};
}

/// a / g of Reference::Options. g is from the largest quarter of `rows`, and a is what g leaves unexplained, with a
/// margin for chance, in the smallest quarter.
double estimate_error_ratio(const Eigen::VectorXd& values, const Eigen::VectorXd& uniform, std::vector<int> rows,
                            double min_relative_error) {
  constexpr double kVarianceMargin = 2;
  std::ranges::stable_sort(rows, {}, [&](int row) { return std::abs(uniform[row]); });
  const Eigen::ArrayXd sizes = uniform(rows).cwiseAbs();
  const Eigen::ArrayXd residuals = (values - uniform)(rows).cwiseAbs();
  const Eigen::Index count = (sizes.size() + 3) / 4;
  const double relative = median(residuals.tail(count) / sizes.tail(count).max(1e-60));
  const double additive_variance =
      std::pow(median(residuals.head(count)), 2) - kVarianceMargin * std::pow(relative * median(sizes.head(count)), 2);
  return std::sqrt(std::max(0.0, additive_variance)) / std::max(relative, min_relative_error);
}

Eigen::VectorXcd replace_other_rows(const Eigen::VectorXcd& values, const std::vector<int>& rows,
                                    Eigen::VectorXcd replacement) {
  replacement(rows) = values(rows);
  return replacement;
}

}  // namespace

std::vector<int> list_all_rows(Eigen::Index row_count) {
  std::vector<int> rows(row_count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Reference::Reference(const Eigen::MatrixXcd& values, const Eigen::VectorXd& uniform, const std::vector<int>& rows,
                     const Options& options)
    : uniform_(uniform),
      inverse_gains_(values.cols()),
      normalized_(values),
      calibration_(values),
      model_errors_(Eigen::VectorXd::Zero(values.cols())) {
  const double typical = median(uniform.cwiseAbs());
  const std::vector<int> large_rows = select_large_rows(uniform, rows);
  for (Eigen::Index f = 0; f < values.cols(); ++f) {
    inverse_gains_[f] = 1.0 / compute_median_ratio(values.col(f), uniform, large_rows);
    normalized_.col(f) = normalize(values, f);
    if (!normalized_.col(f).allFinite()) continue;
    normalized_.col(f) = replace_other_rows(normalized_.col(f), rows, uniform);
    model_errors_[f] = median((normalized_.col(f).real() - uniform)(rows).cwiseAbs()) / typical;
    const double error_ratio =
        estimate_error_ratio(normalized_.col(f).real(), uniform, rows, options.min_relative_error);
    calibration_.col(f) =
        compute_soft_ratio(uniform, normalized_.col(f),
                           std::max({options.min_fraction * typical, options.additive_error_factor * error_ratio,
                                     options.residual_factor * model_errors_[f] * typical}));
  }
}

PreprocessedFrame Reference::compare(const Eigen::MatrixXcd& values, const std::vector<int>& rows) const {
  const std::vector<int> large_rows = select_large_rows(uniform_, rows);
  PreprocessedFrame frame{.change = values,
                          .reference = calibration_.cwiseProduct(normalized_).real(),
                          .common_gain = Eigen::VectorXd(values.cols()),
                          .reference_residual = normalized_.col(0).real() - uniform_,
                          .model_errors = model_errors_};
  for (Eigen::Index f = 0; f < values.cols(); ++f) {
    const Eigen::VectorXcd normalized = normalize(values, f);
    const std::complex<double> gain = compute_median_ratio(normalized, normalized_.col(f), large_rows);
    const Eigen::VectorXcd scaled = replace_other_rows(normalized * (1.0 / gain), rows, normalized_.col(f));
    frame.change.col(f) = calibration_.col(f).cwiseProduct(scaled - normalized_.col(f));
    frame.common_gain[f] = std::abs(gain);
  }
  frame.medium = frame.common_gain.cwiseInverse();
  return frame;
}

}  // namespace eit
