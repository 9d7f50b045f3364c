#include "fluorescence/least_squares.h"

#include <cmath>
#include <map>

#include "fluorescence/scores.h"
#include "recon/math/parallel.h"
#include "recon/nn/redn/products.h"

namespace eit::fluorescence {
namespace {

constexpr float kRelaxation = 1.7F;

/// ADMM's step, at which the cylinder's phantoms score best.
float coupling(Penalty penalty, float weight) { return penalty == Penalty::kL2 ? 100 * weight : weight; }

}  // namespace

/// By ADMM, whose least-squares step is exact and cheap in the singular vectors.
RowMatrix LeastSquares::solve(const RowMatrix& light, float weight, int iterations) const {
  const RowMatrix modes = spectrum_.modes(light);
  const float step = coupling(penalty_, weight);
  const Eigen::RowVectorXf kept = spectrum_.kept(step);
  float shrink = 1;
  Eigen::VectorXf threshold = Eigen::VectorXf::Zero(light.rows());
  if (penalty_ == Penalty::kL2) {
    shrink = step / (step + weight);
  } else {
    const RowMatrix back = redn::product(modes * spectrum_.values.row(0).cwiseAbs2().asDiagonal(), spectrum_.right);
    threshold = back.cwiseAbs().rowwise().maxCoeff() * weight / step;
  }

  RowMatrix x = RowMatrix::Zero(light.rows(), spectrum_.right.cols()), dual = x, start = x;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const RowMatrix rest = modes - redn::product_transposed(start, spectrum_.right);
    const RowMatrix correction = redn::product(rest * kept.asDiagonal(), spectrum_.right);
    parallel_for(static_cast<int>(x.rows()), [&](int row) {
      dual.row(row) += x.row(row) + kRelaxation * (correction.row(row) - dual.row(row));
      x.row(row) = (shrink * dual.row(row).array() - threshold[row]).max(0);
      dual.row(row) -= x.row(row);
      start.row(row) = x.row(row) - dual.row(row);
    });
  }
  return x * spectrum_.spread.row(0).asDiagonal();
}

float LeastSquares::tuned_weight(const Cases& cases) const {
  const auto weight_at = [](int place) { return std::pow(10.0F, static_cast<float>(place) / 4); };
  std::map<int, double> errors;
  const auto error_at = [&](int place) {
    if (!errors.contains(place)) {
      errors[place] = nmse(solve(cases.light, weight_at(place)), cases.truth);
    }
    return errors[place];
  };
  // Downhill from a typical weight, within 1e-10 to 0.1.
  int best = penalty_ == Penalty::kL2 ? -20 : -12;
  for (const int stride : {2, -2, 1, -1}) {
    while (best + stride >= -40 && best + stride <= -4 && error_at(best + stride) < error_at(best)) best += stride;
  }
  return weight_at(best);
}

}  // namespace eit::fluorescence
