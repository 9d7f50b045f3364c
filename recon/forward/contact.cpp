#include "recon/forward/contact.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "recon/math/median.h"

namespace eit {
namespace {

constexpr int kStepsPerDecade = 4;
constexpr int kLowestStep = -6;
constexpr int kHighestStep = 8;

/// The mean relative error after the best scaling. The contact shows only in the large measurements next to the drive,
/// which are few, so a median would miss it; capping each error keeps a lifted electrode or an object from ruling.
double misfit(std::span<const double> sample, const Eigen::VectorXd& predicted, const std::vector<int>& rows) {
  constexpr double kCap = 0.15;
  std::vector<double> ratios;
  ratios.reserve(rows.size());
  for (const int row : rows) ratios.push_back(sample[row] / predicted[row]);
  const double scale = median(ratios);
  double total = 0;
  for (const double ratio : ratios) total += std::fmin(kCap, std::abs(ratio / scale - 1));
  return total / static_cast<double>(ratios.size());
}

}  // namespace

double fit_contact(std::span<const double> sample, const std::function<Eigen::VectorXd(double)>& predict) {
  if (sample.empty()) return kTypicalContact;
  const Eigen::VectorXd typical = predict(kTypicalContact);
  const Eigen::VectorXd sizes = typical.cwiseAbs();
  const double floor = median(sizes) / 2;
  std::vector<int> rows;
  for (int row = 0; row < sizes.size(); ++row) {
    if (sizes[row] > floor && std::isfinite(sample[row]) && sample[row] != 0) rows.push_back(row);
  }
  if (rows.empty()) return kTypicalContact;

  const auto contact_at = [](int step) { return kTypicalContact * std::pow(10.0, 1.0 * step / kStepsPerDecade); };
  const double typical_misfit = misfit(sample, typical, rows);
  double least = typical_misfit;
  int best = 0;
  for (const int direction : {1, -1}) {
    for (int step = direction; step >= kLowestStep && step <= kHighestStep && best == step - direction;
         step += direction) {
      const double error = misfit(sample, predict(contact_at(step)), rows);
      if (error >= least) break;
      least = error;
      best = step;
    }
  }
  constexpr double kClearlyBetter = 0.9;
  return least < kClearlyBetter * typical_misfit ? contact_at(best) : kTypicalContact;
}

}  // namespace eit
